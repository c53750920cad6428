//! The macros. Each passes `$crate` on, so that generated code finds this crate under any name.

/// Checks a program at compile time, and makes its types and flows into Rust items.
///
#[doc = include_str!("../docs/macro.md")]
#[macro_export]
macro_rules! axon {
    ($($program:tt)*) => {
        $crate::__private::inline! { $crate $($program)* }
    };
}

/// Like [`axon!`], for a file. The path is relative to the crate's `Cargo.toml`, and editing the
/// file rebuilds the crate.
#[macro_export]
macro_rules! include_axon {
    ($($path:tt)*) => {
        $crate::__private::include! { $crate $($path)* }
    };
}

#[cfg(doctest)]
#[allow(rustdoc::invalid_codeblock_attributes, reason = "AXON examples name their error")]
#[doc = include_str!("../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../docs/runtime.md")]
struct Runtime;

#[cfg(doctest)]
#[allow(rustdoc::invalid_codeblock_attributes, reason = "AXON examples name their error")]
#[doc = include_str!("../README.md")]
struct Readme;
