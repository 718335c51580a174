//! JavaScript's functions, loops and classes.

use std::rc::Rc;

use oxc_ast::ast::{self, ClassElement, Expression, Statement};
use oxc_ast_visit::Visit;

use super::Lowering;
use crate::reader::lower::blocks::BlockKind;
use crate::reader::syntax::{Class, Expr, Parameter};

impl Lowering {
    pub(super) fn function(&mut self, function: &ast::Function) -> Expr {
        let parameters = self.enter_function(&function.params);
        if let Some(body) = &function.body {
            self.body(&body.statements);
        }
        self.leave_function(parameters, function.span.start)
    }

    pub(super) fn arrow(&mut self, arrow: &ast::ArrowFunctionExpression) -> Expr {
        let parameters = self.enter_function(&arrow.params);
        if let ast::ArrowFunctionBody::FunctionBody(body) = &arrow.body {
            self.body(&body.statements);
        } else if let Some(result) = arrow.body.as_expression() {
            let result = self.expression(result);
            self.blocks.add_last_return(result);
        }
        self.leave_function(parameters, arrow.span.start)
    }

    pub(super) fn for_of(&mut self, statement: &ast::ForOfStatement) {
        let items = Rc::new(self.expression(&statement.right));
        self.blocks.enter(BlockKind::Function);
        let mut parameters = Vec::new();
        if let ast::ForStatementLeft::VariableDeclaration(declaration) = &statement.left {
            parameters.extend(
                declaration
                    .declarations
                    .first()
                    .map(|it| self.parameter(0, &it.id, None)),
            );
        }
        self.visit_statement(&statement.body);
        let body = self.leave_function(parameters, statement.span.start);
        self.blocks.keep(Expr::call(
            Expr::member(items, "forEach"),
            vec![body],
            statement.span.start as usize,
        ));
    }

    fn enter_function(&mut self, parameters: &ast::FormalParameters) -> Vec<Parameter> {
        self.blocks.enter(BlockKind::Function);
        if let Some(rest) = &parameters.rest {
            self.bind(&rest.rest.argument, Rc::new(Expr::Unknown), None);
        }
        let items = parameters.items.iter().enumerate();
        items
            .map(|(index, it)| self.parameter(index, &it.pattern, it.initializer.as_deref()))
            .collect()
    }

    /// A parameter is named by its position, and its pattern takes it apart.
    fn parameter(
        &mut self,
        index: usize,
        pattern: &ast::BindingPattern,
        default: Option<&Expression>,
    ) -> Parameter {
        let name: Rc<str> = format!("#{index}").into();
        self.blocks.declare(&name, Rc::new(Expr::Unknown), None);
        self.bind(pattern, Rc::new(Expr::Name(name.clone())), None);
        Parameter {
            name,
            annotation: None,
            default: default.map(|it| Rc::new(self.expression(it))),
        }
    }

    fn body(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let Statement::ReturnStatement(it) = statement {
                let value = it
                    .argument
                    .as_ref()
                    .map_or(Expr::Null, |value| self.expression(value));
                self.blocks.add_last_return(value);
            } else {
                self.visit_statement(statement);
            }
        }
    }

    fn leave_function(&mut self, parameters: Vec<Parameter>, offset: u32) -> Expr {
        Expr::Function(Rc::new(
            self.blocks.leave_function(parameters, offset as usize),
        ))
    }

    pub(super) fn class(&mut self, class: &ast::Class) -> Expr {
        class
            .decorators
            .iter()
            .for_each(|decorator| self.visit_expression(&decorator.expression));
        let bases = Vec::from_iter(
            class
                .heritage
                .as_ref()
                .map(|base| self.expression(&base.expression)),
        );
        self.blocks.enter(BlockKind::Class);
        for element in &class.body.body {
            let (key, value) = match element {
                ClassElement::PropertyDefinition(it) => (
                    &it.key,
                    it.value
                        .as_ref()
                        .map_or(Expr::Unknown, |value| self.expression(value)),
                ),
                ClassElement::MethodDefinition(it) => {
                    it.decorators
                        .iter()
                        .for_each(|decorator| self.visit_expression(&decorator.expression));
                    let method = self.function(&it.value);
                    let is_a_getter = it.kind == ast::MethodDefinitionKind::Get;
                    (
                        &it.key,
                        if is_a_getter {
                            Expr::call(method, Vec::new(), it.span.start as usize)
                        } else {
                            method
                        },
                    )
                }
                _ => continue,
            };
            let value = self.blocks.keep(value);
            if let Some(name) = key.name() {
                self.blocks.declare(&format!("this.{name}"), value, None);
            }
        }
        let body = self.blocks.leave();
        Expr::Class(Rc::new(Class {
            bases,
            fields: Vec::new(),
            body,
            offset: class.span.start as usize,
        }))
    }

    /// An enum compiles to `(function (E) { E["A"] = "a"; })(E || (E = {}))`.
    pub(super) fn compiled_enumeration(
        &mut self,
        callee: &Expression,
        offset: u32,
    ) -> Option<Expr> {
        let (parameters, statements) = match callee {
            Expression::FunctionExpression(it) => (&it.params, &it.body.as_ref()?.statements),
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ast::ArrowFunctionBody::FunctionBody(body) => (&it.params, &body.statements),
                _ => return None,
            },
            _ => return None,
        };
        let [parameter] = &parameters.items[..] else {
            return None;
        };
        let name = parameter.pattern.get_identifier_name()?;
        let assignments = statements
            .iter()
            .filter(|statement| !matches!(statement, Statement::ReturnStatement(_)));
        let properties: Vec<_> = assignments
            .map(|statement| enumeration_member(statement, &name))
            .collect::<Option<_>>()?;
        if properties.is_empty() {
            return None;
        }
        let members = Rc::new(Expr::Object {
            properties,
            offset: offset as usize,
        });
        self.blocks.declare(&name, members.clone(), None);
        self.blocks.declare(
            &format!("exports.{name}"),
            members,
            Some(BlockKind::Function),
        );
        Some(Expr::Name(name.as_str().into()))
    }
}

fn enumeration_member(statement: &Statement, name: &str) -> Option<(Expr, Expr)> {
    let Statement::ExpressionStatement(statement) = statement else {
        return None;
    };
    let Expression::AssignmentExpression(assignment) = &statement.expression else {
        return None;
    };
    let member = assignment
        .left
        .as_member_expression()
        .filter(|it| it.object().is_specific_id(name))?;
    let Expression::StringLiteral(value) = &assignment.right else {
        return None;
    };
    Some((
        Expr::text(member.static_property_name()?),
        Expr::text(&value.value),
    ))
}
