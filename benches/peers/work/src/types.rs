//! The result of an extraction, for the contenders that take Rust types.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Contract {
    pub title: String,
    pub parties: Vec<Party>,
    pub obligations: Vec<Obligation>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Party {
    pub name: String,
    pub role: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Obligation {
    pub party: String,
    pub action: String,
    pub days: Option<i64>,
    pub risk: f64,
}

/// The join as one writes it plainly: each call is awaited where it stands.
pub async fn join(document: String, extract: impl AsyncFn(String) -> Contract) -> usize {
    let a = extract(document.clone()).await;
    let b = extract(document.clone()).await;
    let c = extract(document).await;
    extract(format!("{} {} {}", a.title, b.title, c.title)).await.obligations.len()
}
