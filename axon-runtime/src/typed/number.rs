//! Numbers that cannot be out of range.

use std::fmt;

/// Declares a checked number: `number_type! { /** Doc. */ Name(i64, 1, 5) }`, over `i64` or `f64`.
#[doc(hidden)]
#[macro_export]
macro_rules! number_type {
    ($(#[$attr:meta])* $name:ident($number:ty, $low:expr, $high:expr)) => {
        $(#[$attr])*
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy)]
        #[derive(::core::cmp::PartialEq, ::core::cmp::PartialOrd)]
        pub struct $name($crate::__private::InRange<$number>);

        const _: () = {
            use $crate::__private as __axon;

            #[allow(clippy::approx_constant)]
            impl $name {
                /// The least value.
                pub const MIN: $number = $low;
                /// The greatest value.
                pub const MAX: $number = $high;

                /// The number, if it is from `MIN` to `MAX`.
                pub fn new(number: $number) -> __axon::Result<Self, __axon::OutOfRange> {
                    let name = ::core::stringify!($name);
                    __axon::InRange::new(name, number, Self::MIN, Self::MAX).map(Self)
                }

                /// The number.
                pub fn get(self) -> $number {
                    self.0.get()
                }
            }

            impl ::core::convert::TryFrom<$number> for $name {
                type Error = __axon::OutOfRange;

                fn try_from(number: $number) -> __axon::Result<Self, __axon::OutOfRange> {
                    Self::new(number)
                }
            }

            impl ::core::convert::From<$name> for $number {
                fn from(number: $name) -> Self {
                    number.get()
                }
            }

            impl ::core::fmt::Display for $name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::fmt::Display::fmt(&self.get(), f)
                }
            }

            impl __axon::Serialize for $name {
                fn serialize<S: __axon::Serializer>(
                    &self,
                    to: S,
                ) -> __axon::Result<S::Ok, S::Error> {
                    __axon::Serialize::serialize(&self.get(), to)
                }
            }

            impl<'de> __axon::Deserialize<'de> for $name {
                fn deserialize<D: __axon::Deserializer<'de>>(
                    from: D,
                ) -> __axon::Result<Self, D::Error> {
                    let number = <$number as __axon::Deserialize>::deserialize(from)?;
                    Self::new(number).map_err(__axon::serde::de::Error::custom)
                }
            }

            impl __axon::Typed for $name {
                type Partial = $number;

                fn to_value(&self) -> __axon::Value {
                    __axon::Typed::to_value(&self.get())
                }

                fn from_value(value: &__axon::Value) -> __axon::Option<Self> {
                    Self::new(<$number as __axon::Typed>::from_value(value)?).ok()
                }

                fn partial(json: &__axon::Json) -> __axon::Option<$number> {
                    <$number as __axon::Typed>::partial(json)
                }
            }
        };
    };
}

number_type! {
    /// A risk, from 0 to 1.
    RiskScore(f64, 0.0, 1.0)
}
number_type! {
    /// A confidence, from 0 to 1.
    ConfidenceScore(f64, 0.0, 1.0)
}
number_type! {
    /// A sentiment, from -1 to 1.
    SentimentScore(f64, -1.0, 1.0)
}

/// A number that has passed a range check. A generated type wraps this and not a bare number,
/// since its field is visible to the user's module.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct InRange<N>(N);

impl<N: Copy + PartialOrd + fmt::Display> InRange<N> {
    pub fn new(name: &str, number: N, low: N, high: N) -> Result<Self, OutOfRange> {
        if (low..=high).contains(&number) {
            Ok(Self(number))
        } else {
            Err(OutOfRange(format!("a `{name}` must be from {low} to {high}, not {number}")))
        }
    }

    pub fn get(self) -> N {
        self.0
    }
}

impl<N: fmt::Debug> fmt::Debug for InRange<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A number outside the range of its type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutOfRange(String);

impl fmt::Display for OutOfRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OutOfRange {}
