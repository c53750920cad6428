//! State that clients share across the process, for as long as one of them lives.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::digest::digest;

/// Finds a value by a hash of its key, so that no API key outlives its client here.
pub struct Registry<T>(Mutex<Entries<T>>);

struct Entries<T> {
    by_hash: BTreeMap<String, Weak<T>>,
    sweep_at: usize,
}

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Entries { by_hash: BTreeMap::new(), sweep_at: 0 }))
    }

    /// The living value under this key, or else a new one.
    pub fn share<'a>(
        &self,
        key: impl IntoIterator<Item = &'a str>,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let hash = digest(&Vec::from_iter(key));
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(living) = entries.by_hash.get(&hash).and_then(Weak::upgrade) {
            return living;
        }
        if entries.by_hash.len() >= entries.sweep_at {
            entries.by_hash.retain(|_, value| value.strong_count() > 0);
            entries.sweep_at = 2 * entries.by_hash.len() + 16;
        }
        let made = Arc::new(make());
        entries.by_hash.insert(hash, Arc::downgrade(&made));
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tenants_that_have_gone_are_forgotten() {
        let registry = Registry::new();
        let kept = registry.share(["server", "kept"], || 1);
        for tenant in 0..10_000 {
            registry.share(["server", &tenant.to_string()], || 2);
        }
        assert!(registry.0.lock().unwrap().by_hash.len() < 32);
        assert!(Arc::ptr_eq(&kept, &registry.share(["server", "kept"], || 3)));
        assert_eq!(*registry.share(["serverk", "ept"], || 4), 4);
    }
}
