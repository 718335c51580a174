//! JavaScript and TypeScript: statements, and the names that they bind.

mod expressions;
mod functions;

use std::rc::Rc;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, BindingPattern, Expression, ImportDeclarationSpecifier, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::blocks::{BlockKind, Blocks};
use crate::reader::syntax::{Block, Expr};

/// Plain scripts may hold JSX, and types too where a runtime strips them.
pub fn module(path: &str, text: &str) -> Block {
    let by_ending = SourceType::from_path(path).unwrap_or(SourceType::unambiguous());
    let dialects = if by_ending.is_typescript() {
        [by_ending, SourceType::tsx()]
    } else {
        [by_ending.with_jsx(true), SourceType::ts()]
    };
    let parsed = dialects
        .into_iter()
        .find_map(|dialect| lower(text, dialect));
    parsed.unwrap_or(Block {
        is_broken: true,
        ..Block::default()
    })
}

fn lower(text: &str, dialect: SourceType) -> Option<Block> {
    let allocator = Allocator::default();
    let options = ParseOptions {
        preserve_parens: false,
        allow_return_outside_function: true,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(&allocator, text, dialect)
        .with_options(options)
        .parse();
    // Unless the parser gave up, the tree is complete despite any errors.
    if parsed.panicked {
        return None;
    }
    let mut lowering = Lowering {
        blocks: Blocks::new(),
    };
    lowering.visit_statements(&parsed.program.body);
    Some(lowering.blocks.into_module())
}

/// Converts oxc's tree to our syntax. For a node that our syntax lacks, the visitor goes on to the expressions inside.
struct Lowering {
    blocks: Blocks,
}

impl<'a> Visit<'a> for Lowering {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let lowered = self.expression(expression);
        self.blocks.keep(lowered);
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::BlockStatement(block) => {
                self.blocks.enter(BlockKind::Plain);
                self.visit_statements(&block.body);
                self.blocks.leave_plain();
            }
            Statement::ReturnStatement(it) => {
                let value = it
                    .argument
                    .as_ref()
                    .map_or(Expr::Null, |value| self.expression(value));
                self.blocks.add_early_return(value);
            }
            Statement::ForOfStatement(it) => self.for_of(it),
            Statement::ImportDeclaration(it) => self.import(it),
            Statement::ExportDeclaration(it) => self.export_declaration(&it.declaration),
            Statement::ExportNamedDeclaration(it) => {
                for specifier in &it.specifiers {
                    self.export(
                        &specifier.exported.name(),
                        Expr::Name(specifier.local.name().as_str().into()),
                    );
                }
            }
            Statement::ExportFromDeclaration(it) => {
                let module = Rc::new(Expr::Import(it.source.value.as_str().into()));
                for specifier in &it.specifiers {
                    self.export(
                        &specifier.exported.name(),
                        Expr::member(module.clone(), &specifier.local.name()),
                    );
                }
            }
            Statement::ExportAllDeclaration(it) => match &it.exported {
                Some(name) => {
                    self.export(&name.name(), Expr::Import(it.source.value.as_str().into()))
                }
                None => self.blocks.add_star_import(&it.source.value),
            },
            Statement::ExportDefaultDeclaration(it) => self.export_default(&it.declaration),
            _ => walk::walk_statement(self, statement),
        }
    }

    fn visit_declaration(&mut self, declaration: &ast::Declaration<'a>) {
        let (name, value) = match declaration {
            ast::Declaration::VariableDeclaration(it) => {
                return self.visit_variable_declaration(it);
            }
            ast::Declaration::FunctionDeclaration(it) => (it.id.as_ref(), self.function(it)),
            ast::Declaration::ClassDeclaration(it) => (it.id.as_ref(), self.class(it)),
            ast::Declaration::TSEnumDeclaration(it) => (Some(&it.id), self.enumeration(it)),
            ast::Declaration::TSNamespaceDeclaration(_) => {
                return walk::walk_declaration(self, declaration);
            }
            _ => return,
        };
        let value = self.blocks.keep(value);
        if let Some(name) = name {
            self.blocks.declare(&name.name, value, None);
        }
    }

    fn visit_variable_declaration(&mut self, declaration: &ast::VariableDeclaration<'a>) {
        let hoisted_to = declaration.kind.is_var().then_some(BlockKind::Function);
        for declarator in &declaration.declarations {
            let value = declarator
                .init
                .as_ref()
                .map_or(Expr::Unknown, |value| self.expression(value));
            let value = self.blocks.keep(value);
            self.bind(&declarator.id, value, hoisted_to);
        }
    }
}

impl Lowering {
    fn bind(&mut self, pattern: &BindingPattern, value: Rc<Expr>, kind: Option<BlockKind>) {
        match pattern {
            BindingPattern::BindingIdentifier(it) => self.blocks.declare(&it.name, value, kind),
            BindingPattern::AssignmentPattern(it) => {
                let default = Rc::new(self.expression(&it.right));
                self.bind(&it.left, Rc::new(Expr::Or(value, default)), kind);
            }
            BindingPattern::ObjectPattern(it) => {
                for property in &it.properties {
                    let key = Box::new(self.key(&property.key));
                    self.bind(
                        &property.value,
                        Rc::new(Expr::Member(value.clone(), key)),
                        kind,
                    );
                }
                if let Some(rest) = &it.rest {
                    self.bind(&rest.argument, value, kind);
                }
            }
            BindingPattern::ArrayPattern(it) => {
                for (index, element) in it.elements.iter().enumerate() {
                    if let Some(element) = element {
                        let item =
                            Expr::Member(value.clone(), Box::new(Expr::Number(index as f64)));
                        self.bind(element, Rc::new(item), kind);
                    }
                }
            }
        }
    }

    fn import(&mut self, import: &ast::ImportDeclaration) {
        let module = Rc::new(Expr::Import(import.source.value.as_str().into()));
        for specifier in import.specifiers.iter().flatten() {
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    Rc::new(Expr::member(module.clone(), &it.imported.name()))
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                    Rc::new(Expr::member(module.clone(), "default"))
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => module.clone(),
            };
            self.blocks.declare(&specifier.local().name, value, None);
        }
    }

    fn export(&mut self, name: &str, value: Expr) {
        self.blocks.declare(
            &format!("exports.{name}"),
            Rc::new(value),
            Some(BlockKind::Function),
        );
    }

    fn export_declaration(&mut self, declaration: &ast::Declaration) {
        self.visit_declaration(declaration);
        let names = match declaration {
            ast::Declaration::VariableDeclaration(it) => it
                .declarations
                .iter()
                .flat_map(|it| it.id.get_binding_identifiers())
                .collect(),
            other => Vec::from_iter(other.id()),
        };
        for name in names {
            self.export(&name.name, Expr::Name(name.name.as_str().into()));
        }
    }

    fn export_default(&mut self, exported: &ast::ExportDefaultDeclarationKind) {
        let value = match exported {
            ast::ExportDefaultDeclarationKind::FunctionDeclaration(it) => self.function(it),
            ast::ExportDefaultDeclarationKind::ClassDeclaration(it) => self.class(it),
            other => other
                .as_expression()
                .map_or(Expr::Unknown, |it| self.expression(it)),
        };
        let value = self.blocks.keep(value);
        self.blocks.declare("exports.default", value, None);
    }

    fn enumeration(&mut self, enumeration: &ast::TSEnumDeclaration) -> Expr {
        let members = enumeration.body.members.iter().map(|member| {
            let value = member
                .initializer
                .as_ref()
                .map_or(Expr::Unknown, |value| self.expression(value));
            (Expr::text(&member.id.static_name()), value)
        });
        Expr::Object {
            properties: members.collect(),
            offset: enumeration.span.start as usize,
        }
    }
}
