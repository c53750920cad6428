//! The text types. Each keeps the standing and the place of its text.

use axon_core::value::{Citation, CitedFact, Text};

/// Declares a text newtype: `text_type! { /** Doc. */ Name }`. A standing may come first, as in
/// `@Subjective`; after `@no_conversions Plain`, no string converts to it implicitly.
#[doc(hidden)]
#[macro_export]
macro_rules! text_type {
    ($(#[$attr:meta])* $name:ident) => {
        $crate::text_type! { @Plain $(#[$attr])* $name }
    };
    (@$standing:ident $(#[$attr:meta])* $name:ident) => {
        $crate::text_type! { @no_conversions $standing $(#[$attr])* $name }

        impl ::core::convert::From<&::core::primitive::str> for $name {
            fn from(text: &::core::primitive::str) -> Self {
                Self(::core::convert::Into::into(text))
            }
        }

        impl ::core::convert::From<::std::string::String> for $name {
            fn from(text: ::std::string::String) -> Self {
                Self(::core::convert::Into::into(text))
            }
        }
    };
    (@no_conversions $standing:ident $(#[$attr:meta])* $name:ident) => {
        $(#[$attr])*
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::cmp::PartialEq, ::core::cmp::Eq)]
        pub struct $name($crate::__private::Text);

        const _: () = {
            use $crate::__private as __axon;

            impl $name {
                /// Gives text this type.
                pub fn new(text: impl __axon::Into<__axon::String>) -> Self {
                    Self(__axon::Into::into(text.into()))
                }

                /// The text.
                pub fn as_str(&self) -> &__axon::str {
                    self.0.as_str()
                }
            }

            impl ::core::convert::From<&$name> for $name {
                fn from(text: &$name) -> Self {
                    ::core::clone::Clone::clone(text)
                }
            }

            impl ::core::cmp::PartialEq<&__axon::str> for $name {
                fn eq(&self, other: &&__axon::str) -> ::core::primitive::bool {
                    self.as_str() == *other
                }
            }

            impl ::core::fmt::Display for $name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.pad(self.as_str())
                }
            }

            impl __axon::Serialize for $name {
                fn serialize<S: __axon::Serializer>(
                    &self,
                    to: S,
                ) -> __axon::Result<S::Ok, S::Error> {
                    to.serialize_str(self.as_str())
                }
            }

            impl<'de> __axon::Deserialize<'de> for $name {
                fn deserialize<D: __axon::Deserializer<'de>>(
                    from: D,
                ) -> __axon::Result<Self, D::Error> {
                    <__axon::Text as __axon::Deserialize>::deserialize(from).map(Self)
                }
            }

            impl __axon::Typed for $name {
                type Partial = __axon::String;

                fn to_value(&self) -> __axon::Value {
                    let standing = __axon::ir::Standing::$standing;
                    __axon::Value::Text(::core::clone::Clone::clone(&self.0).tainted(standing))
                }

                fn from_value(value: &__axon::Value) -> __axon::Option<Self> {
                    value.as_text().cloned().map(Self)
                }

                fn partial(json: &__axon::Json) -> __axon::Option<Self::Partial> {
                    <__axon::String as __axon::Typed>::partial(json)
                }
            }
        };
    };
}

text_type! {
    /// A part of a document that keeps its place, so that quotes from it point into the whole.
    Chunk
}
text_type! {
    /// A summary.
    Summary
}
text_type! {
    /// A translation.
    Translation
}
text_type! {
    /// A derivation, step by step.
    ReasoningChain
}
text_type! {
    @Subjective
    /// A view. Nothing converts it to a fact.
    Opinion
}
text_type! {
    @Subjective
    /// A guess. Nothing converts it to a fact.
    Speculation
}
text_type! {
    @Uncertain
    /// A doubt. Whatever is made from it is [`Uncertain`](super::Uncertain).
    Uncertainty
}
text_type! {
    @no_conversions Plain
    /// A statement of fact.
    ///
    /// Only a literal or a [`CitedFact`] converts to one. A `String` may hold anything, so to pass
    /// one as a fact, vouch for it with [`FactualClaim::new`].
    FactualClaim
}

impl From<&'static str> for FactualClaim {
    fn from(literal: &'static str) -> Self {
        Self(literal.into())
    }
}

impl From<CitedFact> for FactualClaim {
    fn from(fact: CitedFact) -> Self {
        Self(fact.claim().into())
    }
}

impl Chunk {
    pub(super) fn from_text(text: Text) -> Self {
        Self(text)
    }

    /// Its source, bytes and first page.
    pub fn place(&self) -> Option<Citation> {
        Citation::of(&self.0)
    }
}

macro_rules! fits_document {
    ($($name:ident)*) => {$(
        impl From<$name> for super::Document {
            fn from(text: $name) -> Self {
                Self::from_text(text.0)
            }
        }
    )*};
}

fits_document!(Chunk Summary Translation ReasoningChain FactualClaim);
