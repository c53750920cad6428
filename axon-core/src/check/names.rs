//! The one namespace of each file's declarations.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Checker, MAX_CANDIDATES, ROOT, types};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{FlowId, TypeId};
use crate::outline::Reference;
use crate::source::{FileId, Span};
use crate::stdlib;
use crate::syntax::ast::{BlockKind, Declaration, DeclarationKind, Name};

/// What a name declares.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Item {
    Type(TypeId),
    Flow(FlowId),
    /// A block, with its index among those of its kind.
    Block(BlockKind, u32),
    /// Something whose fault has been reported.
    Broken,
}

impl Item {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Type(_) => "type",
            Self::Flow(_) => "flow",
            Self::Block(kind, _) => noun(kind),
            Self::Broken => "declaration",
        }
    }
}

pub(super) fn noun(kind: BlockKind) -> &'static str {
    match kind {
        BlockKind::Persona => "persona",
        BlockKind::Context => "context",
        BlockKind::Anchor => "anchor",
        BlockKind::Memory => "memory",
        BlockKind::Tool => "tool",
        BlockKind::Intent => "intent",
    }
}

/// A noun with `a` or `an`.
pub(super) fn a(noun: &str) -> String {
    let vowel = noun.trim_start_matches('`').starts_with(|c| "aeiouAEIOU".contains(c));
    format!("{} {noun}", if vowel { "an" } else { "a" })
}

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub item: Item,
    /// The name in its declaration.
    pub definition: Span,
    /// Where it enters this file: its declaration or its import.
    pub entry: Span,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// One for each file.
    scopes: Vec<BTreeMap<&'a str, Symbol>>,
    /// The files where a failed import may have brought any name.
    open: HashSet<FileId>,
    /// The definitions that something refers to.
    used: HashSet<Span>,
}

impl<'a> Names<'a> {
    pub fn get(&self, name: &Name) -> Option<Symbol> {
        self.scopes[name.span.file.0 as usize].get(name.text.as_str()).copied()
    }

    pub fn in_file(&self, file: FileId) -> impl Iterator<Item = (&'a str, Symbol)> {
        self.scopes[file.0 as usize].iter().map(|(name, symbol)| (*name, *symbol))
    }

    pub fn is_open(&self, file: FileId) -> bool {
        self.open.contains(&file)
    }

    pub fn mark_used(&mut self, symbol: Symbol) {
        self.used.insert(symbol.definition);
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_names(&mut self) {
        let modules = self.modules;
        self.names.scopes = vec![BTreeMap::new(); modules.len()];
        let mut wanted = HashSet::new();
        for link in modules.iter().flat_map(|module| &module.imports) {
            match &link.names {
                Some(names) => wanted.extend(names.iter().map(|n| (link.target, Some(&n.text)))),
                None => _ = wanted.insert((link.target, None)),
            }
        }
        let mut counts = HashMap::new();
        for module in modules {
            for declaration in &module.file.declarations {
                let Some(name) = declaration.name() else { continue };
                let asked = |text| wanted.contains(&(Some(name.span.file), text));
                // The rest of the standard library stays out of the IR.
                if !module.standard || asked(None) || asked(Some(&name.text)) {
                    self.declare(name, declaration, &mut counts);
                }
            }
        }
        let declared = self.names.scopes.clone();
        for link in modules.iter().flat_map(|module| &module.imports) {
            let definition = link.target.map(|target| Span::new(target, 0..0));
            let path = Reference { span: link.span, definition, ty: None, standing: None };
            self.outline.references.push(path);
            let source = link.target.map(|target| (target, &declared[target.0 as usize]));
            match (&link.names, source) {
                (Some(names), _) => names.iter().for_each(|name| self.import(name, source)),
                (None, Some((_, all))) if self.spend(all.len(), link.span).is_some() => {
                    for (name, symbol) in all {
                        self.enter(name, Symbol { entry: link.span, ..*symbol });
                        self.names.mark_used(*symbol);
                    }
                }
                (None, _) => _ = self.names.open.insert(link.span.file),
            }
        }
    }

    fn declare(
        &mut self,
        name: &'a Name,
        declaration: &'a Declaration,
        counts: &mut HashMap<BlockKind, u32>,
    ) {
        if types::EPISTEMIC.contains(&name.text.as_str()) {
            let message = format!("`{name}` is an epistemic type, and cannot be redeclared");
            return self.report(Diagnostic::new(Code::ReservedName, name.span, message));
        }
        let item = match &declaration.kind {
            DeclarationKind::Error(_) if self.names.get(name).is_some() => return,
            _ if self.names.get(name).is_some() => Item::Broken,
            DeclarationKind::Type(ty) => Item::Type(self.declare_type(ty, &declaration.doc)),
            DeclarationKind::Flow(flow) => Item::Flow(self.flows.declare(flow, &declaration.doc)),
            DeclarationKind::Block(kind, ..) => {
                self.declared.blocks.push(declaration);
                Item::Block(*kind, *counts.entry(*kind).and_modify(|n| *n += 1).or_default())
            }
            _ => Item::Broken,
        };
        let symbol = Symbol { item, definition: name.span, entry: name.span };
        self.enter(&name.text, symbol);
        self.note_reference(name.span, symbol);
    }

    fn import(&mut self, name: &'a Name, source: Option<(FileId, &BTreeMap<&'a str, Symbol>)>) {
        let found = source.and_then(|(file, declared)| {
            declared.get(name.text.as_str()).copied().or_else(|| {
                let message = format!("`{}` declares no `{name}`", self.sources[file].name());
                let all = self.modules[file.0 as usize].file.declarations.iter();
                let names = all.filter_map(Declaration::name).map(|name| name.text.as_str());
                let error = Diagnostic::new(Code::BadImport, name.span, message);
                self.refuse(error.suggest(&name.text, names.take(MAX_CANDIDATES)))
            })
        });
        let broken = Symbol { item: Item::Broken, definition: name.span, entry: name.span };
        let symbol = Symbol { entry: name.span, ..found.unwrap_or(broken) };
        self.enter(&name.text, symbol);
        self.note_reference(name.span, symbol);
    }

    fn enter(&mut self, name: &'a str, symbol: Symbol) {
        let first = *self.names.scopes[symbol.entry.file.0 as usize].entry(name).or_insert(symbol);
        if first.entry != symbol.entry {
            let is_same = first.definition == symbol.definition;
            let (first, second) = (first.entry.min(symbol.entry), first.entry.max(symbol.entry));
            if !is_same {
                return self.report_duplicate(name, first, second);
            }
            let message = format!("`{name}` is imported twice");
            let error = Diagnostic::new(Code::Duplicate, second, message);
            self.report(error.label(first, "first imported here").help("remove one of them"));
        }
    }

    pub(super) fn report_duplicate(&mut self, name: &str, first: Span, second: Span) {
        let error = Diagnostic::new(Code::Duplicate, second, format!("`{name}` is declared twice"));
        self.report(error.label(first, "first declared here").help("rename one of them"));
    }

    fn note_reference(&mut self, span: Span, symbol: Symbol) {
        let ty = if let Item::Type(ty) = symbol.item { Some(ty) } else { None };
        let definition = Some(symbol.definition);
        self.outline.references.push(Reference { span, definition, ty, standing: None });
    }

    /// What a name declares, if anything. This counts as a use.
    pub(super) fn find(&mut self, name: &Name) -> Option<Symbol> {
        let symbol = self.names.get(name)?;
        self.names.mark_used(symbol);
        self.note_reference(name.span, symbol);
        Some(symbol)
    }

    /// The declaration of this name, which `pick` must accept.
    pub(super) fn resolve<T>(
        &mut self,
        name: &Name,
        wanted: &str,
        pick: impl Fn(Item) -> Option<T>,
    ) -> Option<T> {
        if let Some(symbol) = self.find(name) {
            return pick(symbol.item).or_else(|| self.wrong_kind(name, symbol, wanted));
        }
        if self.names.is_open(name.span.file) || self.work_left.is_none() {
            return None;
        }
        let message = format!("there is no {wanted} named `{name}`");
        let error = Diagnostic::new(Code::UnknownName, name.span, message);
        let error = match stdlib::module_of(&name.text) {
            Some(module) => error.help(format!("add `import axon.{module}.{{{name}}}`")),
            None => {
                let fitting = self.names.in_file(name.span.file).take(MAX_CANDIDATES);
                let fitting = fitting.filter(|(_, symbol)| pick(symbol.item).is_some());
                error.suggest(&name.text, fitting.map(|(name, _)| name))
            }
        };
        self.refuse(error)
    }

    pub(super) fn wrong_kind<T>(&mut self, name: &Name, found: Symbol, wanted: &str) -> Option<T> {
        if found.item == Item::Broken {
            return None;
        }
        let message = format!("`{name}` is {}, not {}", a(found.item.noun()), a(wanted));
        let error = Diagnostic::new(Code::WrongKind, name.span, message);
        self.refuse(error.label(found.definition, "declared here"))
    }

    /// The index of the block of this kind and name.
    pub(super) fn resolve_block(&mut self, name: &Name, kind: BlockKind) -> Option<u32> {
        self.resolve(name, noun(kind), |item| match item {
            Item::Block(found, index) if found == kind => Some(index),
            _ => None,
        })
    }

    pub(super) fn warn_of_unused_declarations(&mut self) {
        // A file with no flow is a library, and a flow is there to be called from outside.
        let mut unused: Vec<_> = self.names.in_file(ROOT).collect();
        if !unused.iter().any(|(_, symbol)| matches!(symbol.item, Item::Flow(_))) {
            return;
        }
        unused.retain(|(_, symbol)| {
            !matches!(symbol.item, Item::Flow(_)) && !self.names.used.contains(&symbol.definition)
        });
        for (name, symbol) in unused {
            let message = format!("the {} `{name}` is never used", symbol.item.noun());
            self.report(Diagnostic::new(Code::Unused, symbol.entry, message));
        }
    }
}
