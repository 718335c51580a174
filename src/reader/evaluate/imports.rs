//! The values that a module takes from other modules.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::Evaluator;
use crate::reader::modules;
use crate::reader::syntax::{Expr, Name};
use crate::reader::value::{ScopeId, Value};

/// What has been worked out of `from a import *` and `export * from "a"`, by the importing module.
#[derive(Default)]
pub struct Stars {
    imports: HashMap<ScopeId, Rc<[ScopeId]>>,
    /// For each module, the module that defines each of its names, star-imported ones included.
    definers: HashMap<ScopeId, HashMap<Name, ScopeId>>,
}

impl<'s> Evaluator<'s> {
    pub(super) fn import(&self, module: &str, scope: ScopeId) -> Value<'s> {
        let file = modules::resolve(self.sources, self.scopes[scope.0].file, module);
        file.map_or_else(|| Value::dependency(module), Value::Module)
    }

    /// `from folder import file`, where the folder has no `__init__.py` to ask.
    pub(super) fn in_namespace_package(
        &self,
        object: &Expr,
        key: &Expr,
        scope: ScopeId,
    ) -> Option<&'s str> {
        let Expr::Import(folder) = object else {
            return None;
        };
        let from = self.scopes[scope.0].file;
        if !self.sources.is_python(from) || modules::resolve(self.sources, from, folder).is_some() {
            return None;
        }
        let dot = if folder.ends_with('.') { "" } else { "." };
        let module = format!("{folder}{dot}{}", key.as_text()?);
        modules::resolve(self.sources, from, &module)
    }

    fn export(&mut self, file: &'s str, name: &str) -> Option<Value<'s>> {
        let scope = self.module(file);
        let own_name = self.exported_name(file, name);
        self.own(&own_name, scope)
            .or_else(|| self.starred(name, scope))
    }

    /// The value of a name that a module takes over from those that it star-imports.
    pub(super) fn starred(&mut self, name: &str, scope: ScopeId) -> Option<Value<'s>> {
        // Modules often import just their package, whose index they then share.
        let indexed = match self.star_imports_of(scope)[..] {
            [] => return None,
            [only] => only,
            _ => scope,
        };
        let name = self.exported_name(self.scopes[scope.0].file, name);
        let definer = *self.index_of(indexed).get(name.as_str())?;
        self.own(&name, definer)
    }

    fn exported_name(&self, file: &str, name: &str) -> String {
        if self.sources.is_python(file) {
            name.to_owned()
        } else {
            format!("exports.{name}")
        }
    }

    fn star_imports_of(&mut self, scope: ScopeId) -> Rc<[ScopeId]> {
        if let Some(known) = self.stars.imports.get(&scope) {
            return known.clone();
        }
        let (sources, from) = (self.sources, self.scopes[scope.0].file);
        let block = self.block(scope);
        let files = block
            .star_imports
            .iter()
            .filter_map(|module| modules::resolve(sources, from, module));
        let imported: Rc<[_]> = files.map(|file| self.module(file)).collect();
        self.stars.imports.insert(scope, imported.clone());
        imported
    }

    /// Each module is visited once, however they import each other.
    fn index_of(&mut self, root: ScopeId) -> &HashMap<Name, ScopeId> {
        if !self.stars.definers.contains_key(&root) {
            let mut definers = HashMap::new();
            let mut seen = HashSet::from([root]);
            let mut unvisited = VecDeque::from([root]);
            while let Some(module) = unvisited.pop_front().filter(|_| self.has_steps_left()) {
                for name in self.block(module).names.keys() {
                    self.steps += 1;
                    definers.entry(name.clone()).or_insert(module);
                }
                unvisited.extend(
                    self.star_imports_of(module)
                        .iter()
                        .filter(|next| seen.insert(**next)),
                );
            }
            self.stars.definers.insert(root, definers);
        }
        &self.stars.definers[&root]
    }

    pub(super) fn member_of_module(&mut self, file: &'s str, name: &str) -> Value<'s> {
        let exported = self
            .export(file, name)
            .filter(|value| !matches!(value, Value::Unknown));
        if let Some(value) = exported {
            return value;
        }
        if self.sources.is_python(file) {
            return modules::resolve(self.sources, file, &format!(".{name}"))
                .map_or(Value::Unknown, Value::Module);
        }
        // `module.exports = { name }`
        match self.export(file, "default") {
            Some(Value::Object(object)) => object.get(name).cloned().unwrap_or(Value::Unknown),
            _ => Value::Unknown,
        }
    }
}
