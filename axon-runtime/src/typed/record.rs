//! Records: the glue for any struct, and the built-in ones.

use serde::{Deserialize, Serialize};

use super::{FactualClaim, Opinion, RiskScore, Summary};

/// Implements `Typed` for a struct whose fields are all `Typed`, and declares its partial form:
/// `record_impl! { Name { rust_field "axon_field": Type, … } }`.
#[doc(hidden)]
#[macro_export]
macro_rules! record_impl {
    ($name:ident { $($field:ident $key:literal: $ty:ty),* $(,)? }) => {
        const _: () = {
            /// The record while it streams.
            #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::default::Default)]
            pub struct __Partial {$(
                /// The field so far.
                pub $field: ::core::option::Option<<$ty as $crate::Typed>::Partial>,
            )*}

            impl $crate::Typed for $name {
                type Partial = __Partial;

                fn to_value(&self) -> $crate::Value {
                    $crate::Value::Record(::std::sync::Arc::new([$((
                        ::std::borrow::Cow::Borrowed($key),
                        $crate::Typed::to_value(&self.$field),
                    )),*]))
                }

                fn from_value(value: &$crate::Value) -> ::core::option::Option<Self> {
                    ::core::option::Option::Some(Self {
                        $($field: $crate::Typed::from_value(value.field($key)?)?,)*
                    })
                }

                fn partial(json: &$crate::__private::Json) -> ::core::option::Option<__Partial> {
                    let fields = json.as_object()?;
                    ::core::option::Option::Some(__Partial {
                        $($field: fields.get($key).and_then(<$ty as $crate::Typed>::partial),)*
                    })
                }
            }
        };
    };
}

/// A general report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReportRisk {
    /// What could go wrong.
    pub description: String,
    /// How serious it is.
    pub score: RiskScore,
}

/// An entry in the result of a `ranked` weave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RankedClaim {
    /// The claim.
    pub claim: String,
    /// The share of the sources that back it, from 0 to 1.
    pub score: f64,
    /// Those sources.
    pub sources: Vec<String>,
}

record_impl!(StructuredReport {
    title "title": Option<String>,
    summary "summary": Summary,
    findings "findings": Vec<FactualClaim>,
    risks "risks": Vec<ReportRisk>,
    recommendations "recommendations": Vec<Opinion>,
});
record_impl!(ReportRisk { description "description": String, score "score": RiskScore });
record_impl!(RankedClaim {
    claim "claim": String,
    score "score": f64,
    sources "sources": Vec<String>,
});
