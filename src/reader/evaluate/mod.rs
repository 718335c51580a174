//! Evaluates constants, imports, concatenation and small helper functions, with no side effects and in bounded steps.

mod imports;

use std::collections::HashMap;
use std::rc::Rc;

use super::sources::Sources;
use super::syntax::{Block, Call, Expr, Function, Name};
use super::value::{Foreign, MOST_ITEMS, Object, Position, ScopeId, Value};
use super::{lower, methods, schema};
use crate::model::package::Gap;

const DEEPEST: usize = 200;
const DEEPEST_CALL: usize = 6;
const MOST_STEPS: usize = 5_000_000;

struct Scope<'s> {
    block: Rc<Block>,
    parent: Option<ScopeId>,
    file: &'s str,
    values: HashMap<Name, Value<'s>>,
}

pub struct Arguments<'s> {
    pub positional: Vec<Value<'s>>,
    pub keywords: Rc<Object<'s>>,
}

impl<'s> Arguments<'s> {
    pub fn of(positional: Vec<Value<'s>>) -> Self {
        Self {
            positional,
            keywords: Rc::default(),
        }
    }
}

pub struct Evaluator<'s> {
    sources: &'s Sources,
    scopes: Vec<Scope<'s>>,
    modules: HashMap<&'s str, ScopeId>,
    stars: imports::Stars,
    depth: usize,
    call_depth: usize,
    steps: usize,
}

impl<'s> Evaluator<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Self {
            sources,
            scopes: Vec::new(),
            modules: HashMap::new(),
            stars: imports::Stars::default(),
            depth: 0,
            call_depth: 0,
            steps: 0,
        }
    }

    /// Counts one step. Once there are none left, everything is unknown.
    pub fn has_steps_left(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MOST_STEPS
    }

    #[cfg(test)]
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// A gap for each needed file that did not parse, and one if the steps ran out.
    pub fn gaps(&self) -> Vec<Gap> {
        let broken = self
            .modules
            .iter()
            .filter(|(_, scope)| self.scopes[scope.0].block.is_broken);
        let broken = broken.filter(|(file, _)| !self.sources.too_large.contains(**file));
        let mut gaps: Vec<_> = broken
            .map(|(file, _)| Gap::Syntax {
                file: file.to_string(),
            })
            .collect();
        gaps.extend((self.steps > MOST_STEPS).then_some(Gap::Steps));
        gaps
    }

    /// A file is parsed when it is first needed.
    pub fn module(&mut self, file: &'s str) -> ScopeId {
        if let Some(scope) = self.modules.get(file) {
            return *scope;
        }
        let block = lower::module(
            file,
            self.sources.language_of(file),
            self.sources.text_of(file),
        );
        let scope = self.push(Rc::new(block), None, file);
        self.modules.insert(file, scope);
        scope
    }

    pub fn enter(&mut self, block: &Rc<Block>, parent: ScopeId) -> ScopeId {
        self.push(block.clone(), Some(parent), self.scopes[parent.0].file)
    }

    fn push(&mut self, block: Rc<Block>, parent: Option<ScopeId>, file: &'s str) -> ScopeId {
        self.scopes.push(Scope {
            block,
            parent,
            file,
            values: HashMap::new(),
        });
        ScopeId(self.scopes.len() - 1)
    }

    pub fn block(&self, scope: ScopeId) -> Rc<Block> {
        self.scopes[scope.0].block.clone()
    }

    pub fn position(&self, scope: ScopeId, offset: usize) -> Position<'s> {
        Position {
            file: self.scopes[scope.0].file,
            offset,
        }
    }

    pub fn value(&mut self, expression: &Expr, scope: ScopeId) -> Value<'s> {
        if self.depth >= DEEPEST || !self.has_steps_left() {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.evaluate(expression, scope);
        self.depth -= 1;
        value
    }

    fn evaluate(&mut self, expression: &Expr, scope: ScopeId) -> Value<'s> {
        match expression {
            Expr::Unknown | Expr::Spread(_) | Expr::Block(_) => Value::Unknown,
            Expr::Null => Value::Null,
            Expr::Boolean(truth) => Value::Boolean(*truth),
            Expr::Number(number) => Value::Number(*number),
            Expr::Text(text) => Value::Text(text.clone(), super::value::Certainty::Certain),
            Expr::Name(name) => self.name(name, scope),
            Expr::Template(parts) => Value::concatenation(self.values(parts, scope)),
            Expr::Add(left, right) => {
                methods::add(self.value(left, scope), self.value(right, scope))
            }
            Expr::Not(inner) => self
                .value(inner, scope)
                .truth()
                .map_or(Value::Unknown, |truth| Value::Boolean(!truth)),
            Expr::Or(first, second) => self.or(first, second, scope),
            Expr::If {
                test,
                then,
                otherwise,
            } => match self.value(test, scope).truth() {
                Some(true) => self.value(then, scope),
                Some(false) => self.value(otherwise, scope),
                None => self.either(then, otherwise, scope),
            },
            Expr::List(items) => Value::list(self.values(items, scope)),
            Expr::Object { properties, offset } => self.object(properties, *offset, scope),
            Expr::Member(object, key) => match self.in_namespace_package(object, key, scope) {
                Some(file) => Value::Module(file),
                None => {
                    let (object, key) = (self.value(object, scope), self.value(key, scope));
                    self.member(object, key)
                }
            },
            Expr::Call(call) => self.call(call, scope),
            Expr::Function(function) => Value::Function(function.clone(), scope),
            Expr::Class(class) => Value::Class(class.clone(), self.enter(&class.body, scope)),
            Expr::Import(module) => self.import(module, scope),
        }
    }

    fn values(&mut self, expressions: &[Expr], scope: ScopeId) -> Vec<Value<'s>> {
        let mut values = Vec::new();
        for expression in expressions {
            match expression {
                Expr::Spread(inner) if values.len() < MOST_ITEMS => {
                    values.extend(self.value(inner, scope).items())
                }
                other => values.push(self.value(other, scope)),
            }
        }
        values
    }

    fn or(&mut self, first: &Expr, second: &Expr, scope: ScopeId) -> Value<'s> {
        let first = self.value(first, scope);
        match first.truth() {
            Some(true) => first,
            Some(false) => self.value(second, scope),
            None if first.is_known() || schema::is_schema(&first) => first,
            None => self.value(second, scope).doubted(),
        }
    }

    fn either(&mut self, first: &Expr, second: &Expr, scope: ScopeId) -> Value<'s> {
        match self.value(first, scope) {
            Value::Unknown | Value::Null => self.value(second, scope).doubted(),
            known => known.doubted(),
        }
    }

    fn object(&mut self, properties: &[(Expr, Expr)], offset: usize, scope: ScopeId) -> Value<'s> {
        let mut object = Object {
            origins: vec![self.position(scope, offset)],
            ..Object::default()
        };
        for (key, value) in properties {
            if let Expr::Spread(inner) = value {
                object.spread(&self.value(inner, scope));
            } else if let Some(key) = self.value(key, scope).as_text() {
                object.entries.insert(key.into(), self.value(value, scope));
            } else {
                object.is_open = true;
            }
        }
        Value::Object(Rc::new(object))
    }

    fn name(&mut self, name: &str, scope: ScopeId) -> Value<'s> {
        let mut current = Some(scope);
        while let Some(scope) = current {
            if let Some(value) = self.own(name, scope) {
                return value;
            }
            if self.scopes[scope.0].parent.is_none()
                && self.sources.is_python(self.scopes[scope.0].file)
            {
                return self.starred(name, scope).unwrap_or_else(|| builtin(name));
            }
            current = self.scopes[scope.0].parent;
        }
        builtin(name)
    }

    /// The value of a name of this very scope. It is worked out once.
    pub fn own(&mut self, name: &str, scope: ScopeId) -> Option<Value<'s>> {
        let own = &mut self.scopes[scope.0];
        if let Some(value) = own.values.get(name) {
            return Some(value.clone());
        }
        let (name, expression) = own
            .block
            .names
            .get_key_value(name)
            .map(|(name, value)| (name.clone(), value.clone()))?;
        // Mark the name as unknown first, so that a definition that refers to itself ends.
        own.values.insert(name.clone(), Value::Unknown);
        let value = self.value(&expression, scope);
        self.scopes[scope.0].values.insert(name, value.clone());
        Some(value)
    }

    pub fn member(&mut self, object: Value<'s>, key: Value<'s>) -> Value<'s> {
        match (&object, key.as_text(), &key) {
            (Value::Object(object), Some(key), _) => {
                let missing = if object.is_open {
                    Value::Unknown
                } else {
                    Value::Null
                };
                object.get(key).cloned().unwrap_or(missing)
            }
            (Value::Module(file), Some(name), _) => self.member_of_module(file, name),
            (Value::Class(_, scope), Some(name), _) => self
                .own(&format!("this.{name}"), *scope)
                .unwrap_or(Value::Unknown),
            (Value::List(items), _, Value::Number(index)) => {
                items.get(*index as usize).cloned().unwrap_or(Value::Null)
            }
            // A member of a Python enum.
            (Value::Text(..), Some("value"), _) => object,
            (Value::Foreign(_), Some("shape"), _) => schema::shape_of(&object)
                .map_or(Value::Unknown, |shape| Value::Object(Rc::new(shape))),
            (Value::Foreign(generic), _, _) if schema::is_generic(&generic.name) => {
                let arguments = if let Value::List(items) = &key {
                    items.to_vec()
                } else {
                    vec![key.clone()]
                };
                Value::foreign(Value::Unknown, &generic.name, arguments, Rc::default())
            }
            // Python's `Context[Session, None]` is a `Context`.
            (Value::Foreign(class), None, _) if class.name.starts_with(char::is_uppercase) => {
                object
            }
            (Value::Foreign(_), Some(name), _) => {
                Value::foreign(object.clone(), name, Vec::new(), Rc::default())
            }
            _ => Value::Unknown,
        }
    }

    pub fn arguments(&mut self, call: &Call, scope: ScopeId) -> Arguments<'s> {
        let keywords = call
            .keywords
            .as_ref()
            .map(|keywords| self.value(keywords, scope));
        Arguments {
            positional: self.values(&call.arguments, scope),
            keywords: keywords
                .and_then(|it| it.as_object().cloned())
                .unwrap_or_default(),
        }
    }

    fn call(&mut self, call: &Call, scope: ScopeId) -> Value<'s> {
        let name = call.callee.last_name();
        let (receiver, callee) = match &call.callee {
            Expr::Member(object, key) => {
                let (receiver, key) = (self.value(object, scope), self.value(key, scope));
                (receiver.clone(), self.member(receiver, key))
            }
            other => (Value::Unknown, self.value(other, scope)),
        };
        let arguments = self.arguments(call, scope);
        if let Some(value) = methods::call(self, &receiver, name, &arguments) {
            return value;
        }
        // A bundle holds zod's own source. Its functions are recognised by name, which tells more than following them.
        if let Value::Function(function, home) = &callee
            && !(schema::is_builder(name)
                && function.parameters.len() <= 2
                && self.scopes[home.0].parent.is_none()
                && self.is_bundle(*home))
        {
            let result = self.apply(function, *home, &arguments);
            if (result.is_known() && !matches!(result, Value::Null))
                || schema::is_schema(&result)
                || schema::has_hints(&result)
                || schema::is_a_dependency(&result)
                || result.is_of_an_agent()
            {
                return result;
            }
        }
        let name = if let Value::Foreign(known) = &callee {
            &known.name
        } else {
            name
        };
        Value::Foreign(Rc::new(Foreign {
            library: callee.library(),
            receiver,
            name: name.into(),
            arguments: arguments.positional,
            keywords: arguments.keywords,
        }))
    }

    fn is_bundle(&self, scope: ScopeId) -> bool {
        const NAMES_OF_A_BUNDLE: usize = 200;
        self.scopes[scope.0].block.names.len() > NAMES_OF_A_BUNDLE
    }

    /// The scope of a call of `function`.
    pub fn bind(
        &mut self,
        function: &Function,
        home: ScopeId,
        arguments: &Arguments<'s>,
    ) -> ScopeId {
        let scope = self.enter(&function.body, home);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let given = arguments
                .positional
                .get(index)
                .or(arguments.keywords.get(&parameter.name));
            let value = match (given, &parameter.default) {
                (None, _) if arguments.keywords.is_open => Value::Unknown,
                (None | Some(Value::Null), Some(default)) => self.value(default, scope),
                (given, _) => given.cloned().unwrap_or(Value::Null),
            };
            self.scopes[scope.0]
                .values
                .insert(parameter.name.clone(), value);
        }
        scope
    }

    pub fn apply(
        &mut self,
        function: &Function,
        home: ScopeId,
        arguments: &Arguments<'s>,
    ) -> Value<'s> {
        let Some(result) = function
            .body
            .result
            .as_ref()
            .filter(|_| self.call_depth < DEEPEST_CALL)
        else {
            return Value::Unknown;
        };
        self.call_depth += 1;
        let scope = self.bind(function, home, arguments);
        let value = self.value(result, scope);
        self.call_depth -= 1;
        value
    }
}

fn builtin<'s>(name: &str) -> Value<'s> {
    Value::foreign(Value::Unknown, name, Vec::new(), Rc::default())
}
