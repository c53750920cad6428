//! The standard library, which is written in AXON.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::source::FileId;
use crate::syntax::{lex, parse};

/// The name and text of each module. `import axon.anchors` reads the one named `anchors`.
pub const MODULES: &[(&str, &str)] = &[
    ("anchors", include_str!("../std/anchors.axon")),
    ("personas", include_str!("../std/personas.axon")),
    ("flows", include_str!("../std/flows.axon")),
    ("tools", include_str!("../std/tools.axon")),
];

/// The module that declares a name.
pub fn module_of(name: &str) -> Option<&'static str> {
    static INDEX: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        let names = |&(module, text): &(&'static str, &str)| {
            let declarations = parse(lex(FileId(0), text)).file.declarations.into_iter();
            declarations.filter_map(move |found| Some((found.name()?.text.clone(), module)))
        };
        MODULES.iter().flat_map(names).collect()
    });
    INDEX.get(name).copied()
}
