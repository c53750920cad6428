//! Records: the glue for any struct, and the built-in ones.

use super::bridge::Own;
use super::{FactualClaim, Opinion, RiskScore, Summary};

/// Implements `Typed` and serde for a struct, and declares its partial form:
/// `record_impl! { Name { rust_field "axon_field": Type as Bridge, … } }`.
#[doc(hidden)]
#[macro_export]
macro_rules! record_impl {
    ($name:ident { $($field:ident $key:literal: $ty:ty as $bridge:path),* $(,)? }) => {
        const _: () = {
            use $crate::__private as __axon;

            /// The record while it streams.
            #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::default::Default)]
            pub struct __Partial {$(
                /// The field so far.
                pub $field: __axon::Option<<$bridge as __axon::Bridge<$ty>>::Partial>,
            )*}

            impl __axon::Typed for $name {
                type Partial = __Partial;

                fn to_value(&self) -> __axon::Value {
                    __axon::Value::Record(::std::sync::Arc::new([$((
                        ::std::borrow::Cow::Borrowed($key),
                        <$bridge as __axon::Bridge<_>>::to_value(&self.$field),
                    )),*]))
                }

                fn from_value(value: &__axon::Value) -> __axon::Option<Self> {
                    __axon::Option::Some(Self {
                        $($field: <$bridge as __axon::Bridge<_>>::from_value(value.field($key)?)?,)*
                    })
                }

                fn partial(json: &__axon::Json) -> __axon::Option<__Partial> {
                    let all = json.as_object()?;
                    __axon::Option::Some(__Partial {$(
                        $field: all.get($key).and_then(<$bridge as __axon::Bridge<$ty>>::partial),
                    )*})
                }
            }

            impl __axon::Record for $name {
                const NAME: &'static __axon::str = ::core::stringify!($name);
                const KEYS: &'static [&'static __axon::str] = &[$($key),*];

                fn read<'de, A: __axon::MapAccess<'de>>(
                    mut map: A,
                ) -> __axon::Result<Self, A::Error> {
                    $(let mut $field = __axon::Unread::new($key, $bridge);)*
                    while let __axon::Option::Some(key) = map.next_key::<__axon::String>()? {
                        match key.as_str() {
                            $($key => map.next_value_seed(&mut $field)?,)*
                            _ => _ = map.next_value::<__axon::IgnoredAny>()?,
                        }
                    }
                    __axon::Result::Ok(Self { $($field: $field.finish()?),* })
                }
            }

            impl __axon::Serialize for $name {
                fn serialize<S: __axon::Serializer>(
                    &self,
                    to: S,
                ) -> __axon::Result<S::Ok, S::Error> {
                    use __axon::{Record as _, SerializeStruct as _};
                    let mut record = to.serialize_struct(Self::NAME, Self::KEYS.len())?;
                    $(record.serialize_field($key, &__axon::Written(&self.$field, $bridge))?;)*
                    record.end()
                }
            }

            impl<'de> __axon::Deserialize<'de> for $name {
                fn deserialize<D: __axon::Deserializer<'de>>(
                    from: D,
                ) -> __axon::Result<Self, D::Error> {
                    __axon::Record::deserialize(from)
                }
            }
        };
    };
}

/// A general report.
#[derive(Debug, Clone, PartialEq)]
pub struct StructuredReport {
    /// Its title.
    pub title: Option<String>,
    /// The whole in brief.
    pub summary: Summary,
    /// What was found.
    pub findings: Vec<FactualClaim>,
    /// What could go wrong.
    pub risks: Vec<ReportRisk>,
    /// What to do.
    pub recommendations: Vec<Opinion>,
}

/// A risk in a [`StructuredReport`].
#[derive(Debug, Clone, PartialEq)]
pub struct ReportRisk {
    /// What could go wrong.
    pub description: String,
    /// How serious it is.
    pub score: RiskScore,
}

/// An entry in the result of a `ranked` weave.
#[derive(Debug, Clone, PartialEq)]
pub struct RankedClaim {
    /// The claim.
    pub claim: String,
    /// The share of the sources that back it, from 0 to 1.
    pub score: f64,
    /// Those sources.
    pub sources: Vec<String>,
}

record_impl!(StructuredReport {
    title "title": Option<String> as Own,
    summary "summary": Summary as Own,
    findings "findings": Vec<FactualClaim> as Own,
    risks "risks": Vec<ReportRisk> as Own,
    recommendations "recommendations": Vec<Opinion> as Own,
});
record_impl!(ReportRisk { description "description": String as Own, score "score": RiskScore as Own });
record_impl!(RankedClaim {
    claim "claim": String as Own,
    score "score": f64 as Own,
    sources "sources": Vec<String> as Own,
});
