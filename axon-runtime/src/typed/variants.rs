//! The glue for generated enums.

/// Implements `Typed`, serde and `Display` for an enum, by its variants' names in AXON:
/// `enum_impl! { Name { RustVariant "axon_variant", … } }`.
#[doc(hidden)]
#[macro_export]
macro_rules! enum_impl {
    ($name:ident { $($variant:ident $key:literal),* $(,)? }) => {
        const _: () = {
            use $crate::__private as __axon;

            impl $name {
                /// Every variant, in order.
                pub const ALL: &'static [Self] = &[$(Self::$variant),*];

                /// The variant as the AXON source spells it.
                pub const fn as_str(self) -> &'static __axon::str {
                    match self {
                        $(Self::$variant => $key,)*
                    }
                }
            }

            impl ::core::fmt::Display for $name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.pad(self.as_str())
                }
            }

            impl __axon::Typed for $name {
                type Partial = Self;

                fn to_value(&self) -> __axon::Value {
                    __axon::Value::Variant(::std::borrow::Cow::Borrowed(self.as_str()))
                }

                fn from_value(value: &__axon::Value) -> __axon::Option<Self> {
                    let __axon::Value::Variant(name) = value else { return __axon::Option::None };
                    __axon::variant(Self::ALL, Self::as_str, name)
                }

                fn partial(json: &__axon::Json) -> __axon::Option<Self> {
                    __axon::variant(Self::ALL, Self::as_str, json.as_str()?)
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
                    __axon::read_variant(Self::ALL, &[$($key),*], from)
                }
            }
        };
    };
}

/// The variant of this name.
pub fn variant<E: Copy>(all: &[E], name_of: fn(E) -> &'static str, name: &str) -> Option<E> {
    all.iter().copied().find(|variant| name_of(*variant) == name)
}

/// Reads one of the names, and gives the variant at its place.
pub fn read_variant<'de, E: Copy, D: serde::Deserializer<'de>>(
    all: &[E],
    names: &'static [&'static str],
    from: D,
) -> Result<E, D::Error> {
    let name: String = serde::Deserialize::deserialize(from)?;
    let found = names.iter().zip(all).find(|(known, _)| **known == name);
    found
        .map(|(_, variant)| *variant)
        .ok_or_else(|| serde::de::Error::unknown_variant(&name, names))
}
