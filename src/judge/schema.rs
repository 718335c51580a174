//! Walking an input schema to its fields, through nesting, arrays, branches and local `$ref`s.
//!
//! Each node is visited a bounded number of times, so cycles and fan-out cost nothing.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use crate::text::json::each;
use crate::text::pattern;

const TYPES: [&str; 7] = [
    "string", "integer", "number", "boolean", "object", "array", "null",
];
const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Subschemas that describe the same value, or the items of an array.
const SAME_VALUE: [&str; 6] = [
    "allOf",
    "anyOf",
    "oneOf",
    "items",
    "prefixItems",
    "contains",
];
/// Subschemas that apply only sometimes, so that nothing in them is required.
const CONDITIONAL: [&str; 7] = [
    "if",
    "then",
    "else",
    "additionalProperties",
    "additionalItems",
    "unevaluatedProperties",
    "unevaluatedItems",
];
const CONDITIONAL_MAPS: [&str; 3] = ["patternProperties", "dependentSchemas", "dependencies"];
const MOST_FACETS: usize = 32;
/// Pointers repeat their parents' names, and many fields can share one large `$ref` target, so judging a schema could
/// take far more work than reading it. Work is counted in bytes touched. A schema may use `LEAST_WORK`, plus this much
/// for each byte of its text, up to `MOST_WORK`.
const WORK_A_BYTE: usize = 32;
const LEAST_WORK: usize = 256 << 10;
const MOST_WORK: usize = 32 << 20;
/// The work charged for each member of an object, in addition to its text.
const WORK_A_MEMBER: usize = 8;

pub struct Field<'s> {
    pub name: &'s str,
    /// The name of the field that this one is nested in.
    pub parent: &'s str,
    pub pointer: String,
    pub required: bool,
    /// The field's declaration, then the branches and `$ref` targets that describe the same value.
    pub facets: Vec<&'s Value>,
    /// The same for its items, if it is an array.
    pub item_facets: Vec<&'s Value>,
    /// The `properties` that declare it.
    pub siblings: &'s serde_json::Map<String, Value>,
}

impl<'s> Field<'s> {
    pub fn first_text(&self, key: &str) -> Option<&'s str> {
        let mut texts = self
            .facets
            .iter()
            .chain(&self.item_facets)
            .filter_map(|facet| facet.get(key)?.as_str());
        texts.find(|text| !text.trim().is_empty())
    }

    /// The types that it may have, with `|` between them.
    pub fn declared_types(&self) -> Option<String> {
        let declared = self.facets.iter().filter_map(|facet| facet.get("type"));
        let declared = declared.flat_map(|types| each(types).chain([types]));
        let mut found = [false; TYPES.len()];
        for name in declared.filter_map(Value::as_str) {
            for (known, is_found) in TYPES.iter().zip(&mut found) {
                *is_found |= name.eq_ignore_ascii_case(known);
            }
        }
        let types = TYPES.into_iter().zip(found).filter(|(_, found)| *found);
        let types = Vec::from_iter(types.map(|(name, _)| name));
        (!types.is_empty()).then(|| types.join("|"))
    }

    pub fn is_masked(&self) -> bool {
        self.facets
            .iter()
            .any(|facet| facet["writeOnly"] == true || facet["format"] == "password")
    }
}

struct Subschema<'s> {
    node: &'s Value,
    pointer: String,
    parent: &'s str,
    required: bool,
    /// The related schemas, such as the other parts of an `allOf`, whose `required` lists also apply to this one.
    governed_by: Vec<&'s Value>,
}

struct Walk<'s> {
    root: &'s Value,
    queue: VecDeque<Subschema<'s>>,
    visited: HashSet<(*const Value, bool, Vec<*const Value>)>,
    visits: HashMap<*const Value, usize>,
    field_indexes: HashMap<*const Value, usize>,
    fields: Vec<Field<'s>>,
    /// The names in each `required` list.
    demands: HashMap<*const Value, HashSet<&'s str>>,
    /// The work that may still be done. `None` once it is used up.
    work_left: Option<usize>,
}

/// The fields of `root`, whose text has `size` bytes, and whether the limit on work left some out.
pub fn fields(root: &Value, size: usize) -> (Vec<Field<'_>>, bool) {
    let Some((key, inner)) = wrapped(root) else {
        return walk(root, size);
    };
    let (mut fields, is_cut) = fields(inner, size);
    for field in &mut fields {
        field.pointer.insert_str(0, &format!("/{key}"));
    }
    (fields, is_cut)
}

/// The schema inside an SDK's wrapper, such as `{"jsonSchema": …}`, which lenient clients show to the model.
fn wrapped(root: &Value) -> Option<(&str, &Value)> {
    let has_own_properties = root["properties"]
        .as_object()
        .is_some_and(|it| !it.is_empty());
    if has_own_properties
        || root.get("$ref").is_some()
        || BRANCHES.iter().any(|key| root[*key].is_array())
    {
        return None;
    }
    let is_a_wrapper = |key: &str| {
        pattern!(
            r"(?i-u)^[~_]?((json|input|args?)_?)?(schema|parameters|params|input|def|standard)$"
        )
        .is_match(key)
    };
    let (key, inner) = root
        .as_object()?
        .iter()
        .find(|(key, member)| is_a_wrapper(key) && member.to_string().contains("\"properties\""))?;
    Some((key, inner))
}

/// Whether it is written as JSON Schema at all. A serialised zod object or a bare map of fields is not.
pub fn is_json_schema(root: &Value) -> bool {
    if let Some((_, inner)) = wrapped(root) {
        return is_json_schema(inner);
    }
    let Some(members) = root.as_object() else {
        return root.is_null() || root.is_boolean();
    };
    let is_a_keyword = |key: &str| {
        [
            "properties",
            "$ref",
            "$defs",
            "definitions",
            "not",
            "propertyNames",
            "default",
            "_meta",
        ]
        .contains(&key)
            || [&SAME_VALUE[..], &CONDITIONAL, &CONDITIONAL_MAPS]
                .iter()
                .any(|keywords| keywords.contains(&key))
    };
    let mut nested = members.iter().filter(|(_, member)| member.is_object());
    root["properties"].is_object()
        || nested.all(|(key, _)| is_a_keyword(key) || key.starts_with("x-"))
}

fn walk(root: &Value, size: usize) -> (Vec<Field<'_>>, bool) {
    let mut walk = Walk {
        root,
        queue: VecDeque::new(),
        visited: HashSet::new(),
        visits: HashMap::new(),
        field_indexes: HashMap::new(),
        fields: Vec::new(),
        demands: HashMap::new(),
        work_left: Some((LEAST_WORK + WORK_A_BYTE * size).min(MOST_WORK)),
    };
    walk.push(Subschema {
        node: root,
        pointer: String::new(),
        parent: "",
        required: true,
        governed_by: Vec::new(),
    });
    while let Some(subschema) = walk.queue.pop_front()
        && walk.work_left.is_some()
    {
        walk.visit(&subschema);
    }
    (walk.fields, walk.work_left.is_none())
}

impl<'s> Walk<'s> {
    fn push(&mut self, subschema: Subschema<'s>) {
        let leads_on = |key: &String| {
            let key = key.as_str();
            matches!(key, "properties" | "$ref")
                || SAME_VALUE.contains(&key)
                || CONDITIONAL.contains(&key)
                || CONDITIONAL_MAPS.contains(&key)
        };
        let is_affordable = self.afford(subschema.pointer.len() + weight(subschema.node));
        if !is_affordable
            || !subschema
                .node
                .as_object()
                .is_some_and(|node| node.keys().any(leads_on))
        {
            return;
        }
        let visits = self.visits.entry(subschema.node).or_default();
        // A node reached under many different `required` lists is judged under the first few.
        let governors = subschema
            .governed_by
            .iter()
            .filter(|_| *visits < 8)
            .map(|governor| std::ptr::from_ref(*governor));
        if self
            .visited
            .insert((subschema.node, subschema.required, governors.collect()))
        {
            *visits += 1;
            self.queue.push_back(subschema);
        }
    }

    fn afford(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.and_then(|left| left.checked_sub(work));
        self.work_left.is_some()
    }

    fn visit(&mut self, subschema: &Subschema<'s>) {
        let root = self.root;
        let node = subschema.node;
        if !self.afford(
            weight(node)
                + each(&node["allOf"])
                    .take(MOST_FACETS)
                    .map(weight)
                    .sum::<usize>(),
        ) {
            return;
        }
        let mut governors = subschema.governed_by.clone();
        if subschema.required {
            let conjuncts = each(&node["allOf"])
                .take(MOST_FACETS)
                .flat_map(|part| [Some(part), target(root, part).map(|found| found.0)]);
            let conjuncts = conjuncts
                .flatten()
                .chain([node])
                .chain(target(root, node).map(|found| found.0));
            governors.extend(conjuncts.filter(|schema| schema["required"].is_array()));
            governors.truncate(MOST_FACETS);
        }
        self.declare_properties(subschema, &governors);
        let next = |node, pointer, required, governed_by| Subschema {
            node,
            pointer,
            parent: subschema.parent,
            required,
            governed_by,
        };
        if let Some((found, pointer)) = target(root, node) {
            self.push(next(found, pointer, subschema.required, governors.clone()));
        }
        for (key, value) in node.as_object().into_iter().flatten() {
            let key = key.as_str();
            let required = subschema.required && SAME_VALUE.contains(&key);
            let governed_by = || {
                if BRANCHES.contains(&key) {
                    governors.clone()
                } else {
                    Vec::new()
                }
            };
            let pointer = |last: &str| format!("{}/{key}{last}", subschema.pointer);
            match value {
                Value::Object(members) if CONDITIONAL_MAPS.contains(&key) => {
                    for (name, member) in members {
                        if self.work_left.is_none() {
                            return;
                        }
                        self.push(next(
                            member,
                            pointer(&format!("/{}", escaped(name))),
                            false,
                            Vec::new(),
                        ));
                    }
                }
                _ if !SAME_VALUE.contains(&key) && !CONDITIONAL.contains(&key) => {}
                Value::Array(parts) => {
                    for (index, part) in parts.iter().enumerate() {
                        if self.work_left.is_none() {
                            return;
                        }
                        self.push(next(
                            part,
                            pointer(&format!("/{index}")),
                            required,
                            governed_by(),
                        ));
                    }
                }
                _ => self.push(next(value, pointer(""), required, governed_by())),
            }
        }
    }

    fn declare_properties(&mut self, subschema: &Subschema<'s>, governors: &[&'s Value]) {
        let Some(siblings) = subschema.node["properties"].as_object() else {
            return;
        };
        for &governor in governors {
            let names = || {
                each(&governor["required"])
                    .filter_map(Value::as_str)
                    .collect()
            };
            self.demands.entry(governor).or_insert_with(names);
        }
        for (name, node) in siblings {
            let pointer = format!("{}/properties/{}", subschema.pointer, escaped(name));
            if !self.afford(pointer.len()) {
                return;
            }
            let demands = |governor: &&Value| {
                self.demands[&std::ptr::from_ref(*governor)].contains(name.as_str())
            };
            let required = subschema.required && governors.iter().any(demands);
            self.push(Subschema {
                node,
                pointer: pointer.clone(),
                parent: name,
                required,
                governed_by: Vec::new(),
            });
            if let Some(&index) = self.field_indexes.get(&std::ptr::from_ref(node)) {
                self.fields[index].required |= required;
                continue;
            }
            let own = facets(self.root, [node]);
            let item_facets = facets(self.root, own.iter().filter_map(|facet| facet.get("items")));
            // The rules read each facet again for each field that has it.
            if !self.afford(
                own.iter()
                    .chain(&item_facets)
                    .map(|facet| weight(facet))
                    .sum(),
            ) {
                return;
            }
            self.field_indexes.insert(node, self.fields.len());
            self.fields.push(Field {
                name,
                parent: subschema.parent,
                pointer,
                required,
                facets: own,
                item_facets,
                siblings,
            });
        }
    }
}

/// The work of reading a schema's own keywords, without the schemas inside it.
fn weight(node: &Value) -> usize {
    let of_member = |(key, member): (&String, &Value)| match member {
        Value::String(text) => text.len(),
        // An `enum` costs nothing: no rule reads its choices, and a shared list of countries or time zones is long.
        Value::Array(items) if key != "enum" => items.len(),
        _ => 0,
    };
    node.as_object()
        .into_iter()
        .flatten()
        .map(|member| WORK_A_MEMBER + of_member(member))
        .sum()
}

fn facets<'s>(
    root: &'s Value,
    declarations: impl IntoIterator<Item = &'s Value>,
) -> Vec<&'s Value> {
    let mut facets: Vec<&Value> = declarations.into_iter().collect();
    let mut next = 0;
    while let Some(&facet) = facets.get(next) {
        let branches = BRANCHES.iter().flat_map(|key| each(&facet[*key]));
        for found in target(root, facet)
            .map(|found| found.0)
            .into_iter()
            .chain(branches)
            .take(MOST_FACETS)
        {
            if facets.len() < MOST_FACETS && !facets.iter().any(|known| std::ptr::eq(*known, found))
            {
                facets.push(found);
            }
        }
        next += 1;
    }
    facets
}

/// Where a local `$ref` points. A remote one is never fetched.
fn target<'s>(root: &'s Value, node: &Value) -> Option<(&'s Value, String)> {
    let fragment = node.get("$ref")?.as_str()?.strip_prefix('#')?;
    let pointer = percent_encoding::percent_decode_str(fragment)
        .decode_utf8_lossy()
        .into_owned();
    if let Some(found) = root.pointer(&pointer) {
        return Some((found, pointer));
    }
    ["$defs", "definitions"].into_iter().find_map(|section| {
        let mut definitions = root[section]
            .as_object()
            .filter(|_| !pointer.starts_with('/'))?
            .iter()
            .take(256);
        let (name, found) =
            definitions.find(|(_, definition)| definition["$anchor"] == pointer.as_str())?;
        Some((found, format!("/{section}/{}", escaped(name))))
    })
}

pub fn escaped(name: &str) -> std::borrow::Cow<'_, str> {
    if name.contains(['~', '/']) {
        name.replace('~', "~0").replace('/', "~1").into()
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn summary(schema: &Value) -> Vec<(String, bool)> {
        let mut found: Vec<_> = fields(schema, schema.to_string().len())
            .0
            .into_iter()
            .map(|field| (field.pointer, field.required))
            .collect();
        found.sort();
        found
    }

    #[test]
    fn a_field_reached_twice_is_one_and_required_if_any_way_is() {
        let schema = json!({
            "properties": {"a": {"$ref": "#/$defs/L"}, "b": {"items": {"$ref": "#/$defs/L"}}}, "required": ["b"],
            "$defs": {"L": {"properties": {"k/1": {}, "next": {"$ref": "#/$defs/L"}}, "required": ["k/1"]}, "Unused": {"properties": {"x": {}}}},
        });
        let expected = [
            ("/$defs/L/properties/k~11", true),
            ("/$defs/L/properties/next", false),
            ("/properties/a", false),
            ("/properties/b", true),
        ];
        assert_eq!(
            summary(&schema),
            expected.map(|(pointer, required)| (pointer.to_owned(), required))
        );
    }

    #[test]
    fn required_must_hold_at_every_level_and_reaches_into_all_of() {
        let inner = json!({"properties": {"k": {}}, "required": ["k"]});
        assert!(!summary(&json!({"properties": {"a": inner}}))[1].1);
        assert!(!summary(&json!({"then": inner}))[0].1);
        assert!(summary(&json!({"allOf": [{"properties": {"k": {}}}, {"required": ["k"]}]}))[0].1);
    }

    #[test]
    fn exponential_fan_out_is_walked_once() {
        let level = |n: usize| {
            let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
            (
                n.to_string(),
                json!({"properties": {"a": next, "b": next}, "allOf": [next, next], "required": ["a"]}),
            )
        };
        let schema = json!({"$ref": "#/$defs/0", "$defs": (0..200).map(level).collect::<serde_json::Map<_, _>>()});
        assert_eq!(summary(&schema).len(), 400);
    }

    fn any_schema() -> impl Strategy<Value = Value> {
        let reference = prop::sample::select(vec![
            "#",
            "#/properties/a",
            "#/anyOf/0",
            "#/items",
            "#x",
            "https://a.test/s",
        ]);
        let leaf = prop_oneof![
            Just(json!(true)),
            Just(json!({})),
            reference.prop_map(|to| json!({"$ref": to}))
        ];
        leaf.prop_recursive(4, 40, 3, |inner| {
            (prop::collection::btree_map("[ab~/]", inner.clone(), 0..3), prop::collection::vec(inner.clone(), 0..2), inner)
                .prop_map(|(properties, branches, items)| json!({"properties": properties, "anyOf": branches, "items": items, "required": ["a"]}))
        })
    }

    proptest! {
        #![proptest_config(crate::internal::support::seeded())]

        #[test]
        fn every_pointer_is_distinct_and_leads_to_its_declaration(schema in any_schema()) {
            let (found, _) = fields(&schema, 0);
            prop_assert_eq!(found.iter().map(|field| &field.pointer).collect::<HashSet<_>>().len(), found.len());
            for field in found {
                prop_assert!(std::ptr::eq(schema.pointer(&field.pointer).unwrap(), field.facets[0]));
                prop_assert!(!field.required || field.name == "a");
            }
        }
    }
}
