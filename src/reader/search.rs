//! Walks every expression of the files that speak of tools, and follows loops and wrappers with what is known of their
//! arguments.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::evaluate::{Arguments, Evaluator};
use super::forms::{
    self, Declaration, HINTS, class, decorator, instructions, literal, metadata, module,
    registration,
};
use super::found::FoundTools;
use super::lines::Lines;
use super::sources::{Language, Sources};
use super::syntax::{Call, Expr, Function};
use super::value::{Position, ScopeId, Value};
use crate::model::package::{Contents, Gap, Mention};
use crate::text::pattern;

const DEEPEST_WRAPPER: usize = 4;
const MOST_INSTRUCTIONS: usize = 50;

pub struct Search<'s> {
    sources: &'s Sources,
    pub evaluator: Evaluator<'s>,
    tools: FoundTools<'s>,
    /// Each distinct text of instructions, with the place where it first occurs.
    instructions: BTreeMap<Rc<str>, Position<'s>>,
    /// How many declarations have been read, repeats included.
    declarations: usize,
    /// The calls through which the walk has come into a wrapper or a loop, the outermost first.
    callers: Vec<Position<'s>>,
    /// Each object that sets a hint, and whether it does so with plain `true` and `false`.
    hint_objects: HashMap<Position<'s>, bool>,
    used_hints: HashSet<Position<'s>>,
}

fn may_declare_anything(language: Language, text: &str) -> bool {
    let sign = match language {
        Language::Json => pattern!(r#""inputSchema""#),
        Language::Script | Language::Python => {
            pattern!(
                r"[tT]ool|TOOL|nputSchema|input_schema|Hint|_hint|\.describe\(|export const metadata|instructions\s*[:=,}]|FastMCP\("
            )
        }
    };
    sign.is_match(text)
}

impl<'s> Search<'s> {
    pub fn through(sources: &'s Sources) -> Self {
        let mut search = Self {
            sources,
            evaluator: Evaluator::new(sources),
            tools: FoundTools::new(sources),
            instructions: BTreeMap::new(),
            declarations: 0,
            callers: Vec::new(),
            hint_objects: HashMap::new(),
            used_hints: HashSet::new(),
        };
        for (file, text) in &sources.files {
            if may_declare_anything(sources.language_of(file), text) {
                let scope = search.evaluator.module(file);
                search.block(scope);
                let declaration = module::declaration(&mut search.evaluator, scope)
                    .or_else(|| metadata::declaration(&mut search.evaluator, scope, text));
                search.add(declaration, search.evaluator.position(scope, 0));
            }
        }
        search
    }

    /// What the search found. The variables and addresses come from `mentions` instead.
    pub fn into_contents(self) -> Contents {
        // Hints that belong to no known tool, or that are computed, may be added to any tool when the server starts.
        let is_stray =
            |(position, is_plain): (_, &bool)| !is_plain || !self.used_hints.contains(position);
        let has_stray_hints = self.hint_objects.iter().any(is_stray);
        let (tools, mut gaps) = self.tools.finish(has_stray_hints);
        gaps.extend(self.evaluator.gaps());
        gaps.extend((self.instructions.len() == MOST_INSTRUCTIONS).then_some(Gap::Mentions));
        let mention = |(text, position): (Rc<str>, Position)| Mention {
            value: text.to_string(),
            file: position.file.to_owned(),
            line: Lines::of(self.sources.text_of(position.file)).at(position.offset),
        };
        let instructions = self.instructions.into_iter().map(mention).collect();
        Contents {
            tools,
            instructions,
            gaps,
            ..Contents::default()
        }
    }

    fn add_instructions(&mut self, given: Option<Value<'s>>, position: Position<'s>) {
        if let Some(Value::Text(text, _)) = given
            && self.instructions.len() < MOST_INSTRUCTIONS
        {
            self.instructions.entry(text).or_insert(position);
        }
    }

    fn add(&mut self, declaration: Option<Declaration<'s>>, own_position: Position<'s>) {
        let wanted = declaration.filter(|_| !self.tools.has_left_some_out());
        let Some(tool) = wanted.and_then(|it| it.into_tool(&mut self.evaluator)) else {
            return;
        };
        self.declarations += 1;
        self.used_hints.extend(&tool.hint_origins);
        let caller = self.callers.first().copied();
        self.tools
            .add(&tool, caller.unwrap_or(own_position), caller.is_some());
    }

    fn block(&mut self, scope: ScopeId) {
        for expression in &self.evaluator.block(scope).expressions {
            self.expression(expression, None, scope);
        }
    }

    /// `key` is the key under which `expression` lies in the object around it.
    fn expression(&mut self, expression: &Expr, key: Option<&str>, scope: ScopeId) {
        if !self.callers.is_empty() && !self.evaluator.has_steps_left() {
            return;
        }
        match expression {
            Expr::Unknown
            | Expr::Null
            | Expr::Boolean(_)
            | Expr::Number(_)
            | Expr::Text(_)
            | Expr::Name(_)
            | Expr::Import(_) => {}
            Expr::Template(items) | Expr::List(items) => items
                .iter()
                .for_each(|item| self.expression(item, None, scope)),
            Expr::Not(inner) | Expr::Spread(inner) => self.expression(inner, None, scope),
            Expr::Member(object, _) => self.expression(object, None, scope),
            Expr::Add(first, second) | Expr::Or(first, second) => [first, second]
                .iter()
                .for_each(|it| self.expression(it, None, scope)),
            Expr::If {
                test,
                then,
                otherwise,
            } => [&**test, then, otherwise]
                .iter()
                .for_each(|it| self.expression(it, None, scope)),
            Expr::Object { properties, offset } => {
                self.object(
                    expression,
                    key,
                    self.evaluator.position(scope, *offset),
                    scope,
                );
                for (key, value) in properties {
                    self.expression(value, key.as_text(), scope);
                }
            }
            Expr::Call(call) => self.call(call, key, scope),
            Expr::Function(function) => self.function(function, scope),
            Expr::Class(body) => {
                let inner = self.evaluator.enter(&body.body, scope);
                let declaration = class::declaration(&mut self.evaluator, body, inner);
                self.add(declaration, self.evaluator.position(scope, body.offset));
                self.block(inner);
            }
            Expr::Block(block) => {
                let inner = self.evaluator.enter(block, scope);
                self.block(inner);
            }
        }
    }

    fn object(&mut self, object: &Expr, key: Option<&str>, position: Position<'s>, scope: ScopeId) {
        if object.has_key(&HINTS)
            && let Value::Object(hints) = self.evaluator.value(object, scope)
            && self.callers.is_empty()
        {
            let values = || HINTS.iter().filter_map(|hint| hints.get(hint));
            // A bundle holds the SDK's own schema of hints.
            let is_the_sdks = values().count() >= 4 && values().all(super::schema::is_schema);
            if !is_the_sdks {
                self.hint_objects.insert(
                    position,
                    values().all(|value| matches!(value, Value::Boolean(_))),
                );
            }
        }
        let given = instructions::of_object(&mut self.evaluator, object, scope);
        self.add_instructions(given, position);
        if forms::may_declare(object)
            && let Value::Object(object) = self.evaluator.value(object, scope)
        {
            self.add(literal::declaration(&object, key), position);
        }
    }

    fn function(&mut self, function: &Rc<Function>, scope: ScopeId) {
        for applied in &function.decorators {
            self.decorated(applied, function, scope, scope);
            self.expression(applied, None, scope);
        }
        // Within a wrapper, the handlers have been walked once already.
        if self.callers.is_empty() || function.may_declare {
            let inner = self.evaluator.enter(&function.body, scope);
            self.block(inner);
        }
    }

    /// `applied` is `mcp.tool` or `mcp.tool(…)`, in `scope`. `home` is where the function was defined.
    fn decorated(
        &mut self,
        applied: &Expr,
        function: &Rc<Function>,
        home: ScopeId,
        scope: ScopeId,
    ) {
        let (callee, call) = match applied {
            Expr::Call(call) => (&call.callee, Some(call)),
            other => (other, None),
        };
        let name = callee.last_name();
        let decorator = self.evaluator.value(callee, scope);
        if decorator.is_of_an_agent() || decorator::takes_an_agents_context(function) {
            return;
        }
        let is_own_wrapper =
            matches!(decorator, Value::Function(wrapper, _) if wrapper.may_declare);
        if decorator::is_named_like_one(name) || is_own_wrapper {
            let arguments = call.map_or(Arguments::of(Vec::new()), |call| {
                self.evaluator.arguments(call, scope)
            });
            let mut declaration = decorator::declaration(name, &arguments, function, home);
            declaration.is_whole &= !is_own_wrapper;
            self.add(
                Some(declaration),
                self.evaluator.position(home, function.offset),
            );
        }
    }

    fn call(&mut self, call: &Call, key: Option<&str>, scope: ScopeId) {
        let name = call.callee.last_name();
        let position = self.evaluator.position(scope, call.offset);
        let speaks_of_tools = pattern!(r"(?i-u)tool|agent|(generate|stream)text").is_match(name);
        if speaks_of_tools && self.evaluator.value(&call.callee, scope).is_of_an_agent() {
            return;
        }
        let given = instructions::of_call(&mut self.evaluator, call, scope);
        self.add_instructions(given, position);
        let is_followed = self.follow(call, position, scope);
        if registration::registers(name) && !is_followed {
            self.registration(call, position, scope);
        }
        // `mcp.tool()(function)`
        if let (Expr::Call(inner), [argument]) = (&call.callee, &call.arguments[..])
            && decorator::is_named_like_one(inner.callee.last_name())
            && let Some((function, home)) = self.python_function(argument, scope)
        {
            self.decorated(&call.callee, &function, home, scope);
        }
        self.expression(&call.callee, None, scope);
        // `{ find: defineTool({ … }) }`
        let key = key.filter(|_| registration::registers(name));
        for argument in call.arguments.iter().chain(&call.keywords) {
            self.expression(argument, key, scope);
        }
    }

    /// The function that a value stands for, also through a helper that wraps it, as `logged(function)` does.
    fn python_function(
        &mut self,
        expression: &Expr,
        scope: ScopeId,
    ) -> Option<(Rc<Function>, ScopeId)> {
        if let Expr::Call(wrapping) = expression
            && let Some(found) = wrapping
                .arguments
                .iter()
                .find_map(|inner| self.python_function(inner, scope))
        {
            return Some(found);
        }
        match self.evaluator.value(expression, scope) {
            Value::Function(function, home) if !function.name.is_empty() => Some((function, home)),
            _ => None,
        }
    }

    fn registration(&mut self, call: &Call, position: Position<'s>, scope: ScopeId) {
        let name = call.callee.last_name();
        let arguments = self.evaluator.arguments(call, scope);
        let by_keyword = match arguments.keywords.first_of(&["fn", "func"]) {
            Some(Value::Function(function, home)) => Some((function.clone(), *home)),
            _ => None,
        };
        let function = call
            .arguments
            .first()
            .and_then(|first| self.python_function(first, scope));
        if let Some((function, home)) = function.or(by_keyword) {
            let declaration = decorator::declaration(name, &arguments, &function, home);
            return self.add(
                Some(declaration),
                self.evaluator.position(home, function.offset),
            );
        }
        let declaration = match &arguments.positional[..] {
            [Value::Object(object), ..] | [_, Value::Object(object)]
                if object.get("description").is_some() && object.get("name").is_some() =>
            {
                object
                    .get("name")
                    .map(|name| Declaration::of_object(name.clone(), object))
            }
            _ => registration::declaration(name, &arguments),
        };
        self.add(declaration, position);
    }

    /// Walks a loop's body for each item, or a wrapper's for these arguments. Returns whether that found a tool.
    fn follow(&mut self, call: &Call, position: Position<'s>, scope: ScopeId) -> bool {
        if self.callers.len() >= DEEPEST_WRAPPER {
            return false;
        }
        let Some((function, home, rounds)) = self
            .loop_of(call, scope)
            .or_else(|| self.wrapper_of(call, scope))
        else {
            return false;
        };
        let before = self.declarations;
        self.callers.push(position);
        for arguments in rounds {
            let inner = self.evaluator.bind(&function, home, &arguments);
            self.block(inner);
        }
        self.callers.pop();
        self.declarations > before
    }

    fn loop_of(&mut self, call: &Call, scope: ScopeId) -> Option<CallsToWalk<'s>> {
        let (Expr::Member(items, _), [body]) = (&call.callee, &call.arguments[..]) else {
            return None;
        };
        if !["forEach", "map", "flatMap"].contains(&call.callee.last_name()) {
            return None;
        }
        let Value::Function(function, home) = self.evaluator.value(body, scope) else {
            return None;
        };
        let calls_a_wrapper = |search: &mut Self| search.calls_a_wrapper(&function, home);
        if !function.may_declare && !calls_a_wrapper(self) {
            return None;
        }
        let Value::List(items) = self.evaluator.value(items, scope) else {
            return None;
        };
        Some((
            function,
            home,
            items
                .iter()
                .map(|item| Arguments::of(vec![item.clone()]))
                .collect(),
        ))
    }

    /// Whether one of its own statements calls, by a plain name, a function that may declare a tool.
    fn calls_a_wrapper(&mut self, function: &Function, home: ScopeId) -> bool {
        let mut blocks = vec![&function.body];
        while let Some(block) = blocks.pop() {
            for expression in &block.expressions {
                match &**expression {
                    Expr::Block(inner) => blocks.push(inner),
                    Expr::Call(call) if matches!(call.callee, Expr::Name(_)) => {
                        if matches!(self.evaluator.value(&call.callee, home), Value::Function(callee, _) if callee.may_declare)
                        {
                            return true;
                        }
                    }
                    _ => {}
                }
            }
        }
        false
    }

    fn wrapper_of(&mut self, call: &Call, scope: ScopeId) -> Option<CallsToWalk<'s>> {
        let is_data = |argument: &Expr| {
            matches!(
                argument,
                Expr::Text(_) | Expr::Template(_) | Expr::Object { .. } | Expr::List(_)
            )
        };
        let passes_data = call.arguments.iter().chain(&call.keywords).any(is_data);
        let speaks_of_tools = pattern!(r"(?i-u)tool|regist").is_match(call.callee.last_name());
        if call.arguments.len() + call.keywords.iter().len() == 0
            || !(passes_data || speaks_of_tools || !self.callers.is_empty())
        {
            return None;
        }
        let Value::Function(function, home) = self.evaluator.value(&call.callee, scope) else {
            return None;
        };
        let is_worth_it =
            function.may_declare || (speaks_of_tools && self.calls_a_wrapper(&function, home));
        is_worth_it.then(|| (function, home, vec![self.evaluator.arguments(call, scope)]))
    }
}

/// A function, where it was defined, and the arguments of each call to walk.
type CallsToWalk<'s> = (Rc<Function>, ScopeId, Vec<Arguments<'s>>);
