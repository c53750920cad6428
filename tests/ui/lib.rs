//! Generated code in the most awkward crate that a user could have.
//!
//! That this builds, with no lint from rustc or clippy, is most of the test. `fail/` has the
//! programs that must not build, each beside what rustc says; `TRYBUILD=overwrite` updates those.

#![forbid(unsafe_code, missing_docs)]
#![deny(warnings, unused_qualifications, unreachable_pub, missing_debug_implementations)]
#![deny(clippy::pedantic, clippy::nursery, clippy::unwrap_used)]

#[cfg(test)]
mod tests;

/// No prelude, and other meanings for the names that generated code might want.
#[no_implicit_prelude]
pub mod shadowed {
    /// Not the prelude's.
    pub type Result = ();

    ::renamed::axon! {
        type Option
        type Vec(1..5)
        type Box(-1.0..1.0)
        type Text
        type Json
        type text_line
        enum Value { Ok, Err, Some, None, Borrowed, self }
        type A { map: Option, key: Vec?, value: Box, json: Text, fields: Json, to: text_line }
        type S { from: A, record: S?, fn: Value, crate: List<Duration?> }
        type D { partial: Uncertain<S>, report: StructuredReport, talk: Conversation }
        type Program { d: D, fact: CitedFact, found: EntityMap }

        flow Match(type: Program, self: Boolean) -> Uncertain<S> {
            if self -> return type.d.partial
            step Redo { given: type.d.partial ask: "Do it again." }
        }
    }
}

/// Two blocks, a block with its own module, and a file, side by side.
pub mod crowded {
    renamed::axon! {
        type Left { text: String }
        flow First(text: String) -> Left { return Left { text } }
        run First("one")
    }
    renamed::axon! {
        type Right { text: String }
        flow Second(a: Integer, b: Integer, c: Integer, d: Integer, e: Integer, f: Integer,
                    g: Integer, h: Integer) -> Right {
            return Right { text: "${a}${b}${c}${d}${e}${f}${g}${h}" }
        }
    }
    renamed::axon! {
        mod inner;
        type Left { number: Float }
        flow First(number: Float) -> Left { return Left { number } }
        run First(3.14159)
    }
    renamed::include_axon!("flows/people.axon");
}

/// Names and shapes that clippy would object to in code written by hand.
pub mod unidiomatic {
    renamed::axon! {
        mod unidiomatic;

        enum PDF { kind_a, kind_b, kind_c }
        type Flags { flags_a: Boolean, flags_b: Boolean, flags_c: Boolean, flags_d: Boolean }
        type Deep { rows: List<List<List<List<List<List<Flags?>?>?>?>?>?>?, _hidden: PDF }
        type Huge(1000000000..9000000000000)
        type Fine(0.123456789012345678..2.718281828)

        /// See some_thing at https://example.com
        /// - a list
        /// and a lazy line
        flow New(foo: Deep, _a: Huge, aa: Fine, ab: Fine) -> List<List<List<List<Deep?>?>?>?>? {
            return null
        }
    }
}
