//! The reader's work grows with its input, and no faster.

use proptest::prelude::*;

use super::search::Search;
use super::sources::Sources;

type Files = Vec<(String, String)>;

/// `form` once for each number below `count`, which stands in it as `#`.
fn each(count: usize, form: &str) -> String {
    (0..count)
        .map(|number| form.replace('#', &number.to_string()))
        .collect()
}

fn files(count: usize, path: &str, text: &str) -> Files {
    let numbered = |form: &str, number: usize| form.replace('#', &number.to_string());
    (0..count)
        .map(|number| (numbered(path, number), numbered(text, number)))
        .collect()
}

const PYTHON_TOOL: &str = "@mcp.tool()\ndef t#(query: str): 'Finds.'\n";

fn a_package_and_its_modules(count: usize) -> Files {
    let mut all = files(count, "p/m#.py", &format!("from . import *\n{PYTHON_TOOL}"));
    all.push(("p/__init__.py".into(), each(count, "from .m# import *\n")));
    all
}

fn modules_that_all_import_each_other(count: usize) -> Files {
    let count = count.isqrt();
    files(
        count,
        "p/m#.py",
        &(each(count, "from .m# import *\n") + PYTHON_TOOL),
    )
}

fn a_barrel(count: usize) -> Files {
    let mut all = files(count, "f#.js", "export const d# = 'Finds.';");
    all.push(("index.js".into(), each(count, "export * from './f#.js';")));
    all.push((
        "a.js".into(),
        each(
            count,
            "import { d# } from './index.js'; server.tool('t#', d#, {}, run);",
        ),
    ));
    all
}

fn a_large_object(count: usize) -> Files {
    let source = format!(
        "const all = {{ {} }}; {}",
        each(count, "k#: 'Finds.',"),
        each(count, "server.tool('t#', all.k#, {}, run);")
    );
    vec![("a.js".into(), source)]
}

fn models_that_use_each_other(count: usize) -> Files {
    let model = |number| {
        format!(
            "class M{number}(BaseModel):\n    a: M{0}\n    b: M{0}\n",
            (number + 1) % count
        )
    };
    vec![(
        "a.py".into(),
        (0..count).map(model).collect::<String>() + "@mcp.tool\ndef save(body: M0): ...",
    )]
}

fn steps_for(files: Files) -> usize {
    let sources = Sources::new(
        files
            .into_iter()
            .map(|(path, text)| (path, Some(text)))
            .collect(),
    );
    let search = Search::through(&sources);
    let steps = search.evaluator.steps();
    let contents = search.into_contents();
    assert!(
        !contents.tools.is_empty() && contents.gaps.is_empty(),
        "{:?}",
        contents.gaps
    );
    steps
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, ..crate::internal::support::seeded() })]

    #[test]
    fn ten_times_the_input_takes_at_most_fifteen_times_the_steps(side in 4..8_usize) {
        let count = side * side;
        for shape in [a_package_and_its_modules, modules_that_all_import_each_other, a_barrel, a_large_object, models_that_use_each_other] {
            let (few, many) = (steps_for(shape(count)), steps_for(shape(10 * count)));
            prop_assert!(many <= 15 * few, "{few} steps, and then {many}");
        }
    }
}
