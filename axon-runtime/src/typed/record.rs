//! Records: the glue for any struct, and the built-in ones.

use super::bridge::Own;
use super::{FactualClaim, Opinion, RiskScore, Summary};

/// Implements `Typed` and serde for a struct, and declares its partial form. After the fields come
/// their names and their bridges, as two trees of pairs with one shape:
/// `record_impl! { Name { a "a": Own<A>, b "b": Own<B> } (a, b): (Own<A>, Own<B>) }`.
#[doc(hidden)]
#[macro_export]
macro_rules! record_impl {
    ($name:ident { $($field:ident $key:literal: $bridge:ty),* $(,)? } $tree:tt: $bridges:ty) => {
        const _: () = {
            use $crate::__private as __axon;

            /// The record while it streams.
            #[derive(::core::fmt::Debug, ::core::clone::Clone)]
            pub struct __Partial {$(
                /// The field so far.
                pub $field: __axon::Option<<$bridge as __axon::Bridge>::Partial>,
            )*}

            impl __axon::fields::Record for $name {
                const NAME: &'static __axon::str = ::core::stringify!($name);
                const KEYS: &'static [&'static __axon::str] = &[$($key),*];
                type Fields = $bridges;
                type SoFar = __Partial;

                fn parts(&self) -> <Self::Fields as __axon::fields::Fields>::Borrowed<'_> {
                    let Self { $($field),* } = self;
                    $tree
                }

                fn whole($tree: <Self::Fields as __axon::fields::Fields>::Owned) -> Self {
                    Self { $($field),* }
                }

                fn so_far($tree: <Self::Fields as __axon::fields::Fields>::Partial) -> __Partial {
                    __Partial { $($field),* }
                }
            }

            impl __axon::Typed for $name {
                type Partial = __Partial;

                fn to_value(&self) -> __axon::Value {
                    __axon::fields::to_value(self)
                }

                fn from_value(value: &__axon::Value) -> __axon::Option<Self> {
                    __axon::fields::from_value(value)
                }

                fn partial(json: &__axon::Json) -> __axon::Option<__Partial> {
                    __axon::fields::partial::<Self>(json)
                }
            }

            impl __axon::Serialize for $name {
                fn serialize<S: __axon::Serializer>(
                    &self,
                    to: S,
                ) -> __axon::Result<S::Ok, S::Error> {
                    __axon::fields::serialize(self, to)
                }
            }

            impl<'de> __axon::Deserialize<'de> for $name {
                fn deserialize<D: __axon::Deserializer<'de>>(
                    from: D,
                ) -> __axon::Result<Self, D::Error> {
                    __axon::fields::deserialize(from)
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

record_impl! {
    StructuredReport {
        title "title": Own<Option<String>>,
        summary "summary": Own<Summary>,
        findings "findings": Own<Vec<FactualClaim>>,
        risks "risks": Own<Vec<ReportRisk>>,
        recommendations "recommendations": Own<Vec<Opinion>>,
    }
    ((title, summary), (findings, (risks, recommendations))): (
        (Own<Option<String>>, Own<Summary>),
        (Own<Vec<FactualClaim>>, (Own<Vec<ReportRisk>>, Own<Vec<Opinion>>)),
    )
}
record_impl! {
    ReportRisk { description "description": Own<String>, score "score": Own<RiskScore> }
    (description, score): (Own<String>, Own<RiskScore>)
}
record_impl! {
    RankedClaim {
        claim "claim": Own<String>,
        score "score": Own<f64>,
        sources "sources": Own<Vec<String>>,
    }
    (claim, (score, sources)): (Own<String>, (Own<f64>, Own<Vec<String>>))
}
