//! Random orders of a researcher's steps over three months. Nothing is named before the day that its letter promised,
//! or after its rejection, and what is confirmed and free is named.

use std::collections::HashMap;

use chrono::{Days, NaiveDate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::desk::{Desk, asking_for, harmless};

const ISSUERS: [&str; 3] = ["GitHub", "Slack", "Stripe"];
const MONTHS: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Action {
    Run,
    Confirm,
    Reject,
    Notice,
    Send,
    Recheck,
    Copy,
    Correct,
    PublishSeries,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    month: usize,
    server: usize,
    days_later: u64,
}

#[derive(Default)]
struct Case {
    is_confirmed: bool,
    /// The day that its letters promised.
    named_from: Option<NaiveDate>,
}

struct Model {
    desk: Desk,
    today: NaiveDate,
    months: usize,
    /// By the name of the field.
    cases: HashMap<String, Case>,
}

fn field_of(issuer: &str) -> String {
    format!("{}_token", issuer.to_lowercase())
}

impl Model {
    fn play(&mut self, number: usize, step: Step) {
        self.today = self.today + Days::new(step.days_later);
        let as_of = format!("--as-of {}", self.today);
        let month = format!("m{}", step.month % self.months);
        let issuer = ISSUERS[step.server];
        match step.action {
            Action::Run => self.take_a_month(),
            Action::Confirm => self.judge(&month, issuer, true),
            Action::Reject => self.judge(&month, issuer, false),
            Action::Notice | Action::Send => {
                let letters = format!("letters/{number}");
                self.desk
                    .run(&format!("notices census/{month} {letters} {as_of}"));
                if self.note_promises(&letters) && matches!(step.action, Action::Send) {
                    self.desk.run(&format!(
                        "notices census/{month} {letters} {as_of} --mark-sent"
                    ));
                }
            }
            Action::Recheck => {
                self.desk.server.serve(issuer, &[harmless()]);
                self.desk.recheck(&month, issuer);
                self.desk.server.serve(issuer, &[asking_for(issuer)]);
            }
            Action::Copy => self
                .desk
                .copy(&format!("census/{month}"), &format!("census/copy-{number}")),
            Action::Correct => {
                let is_published = self.desk.path(&format!("public/{month}")).exists();
                let correction = if is_published {
                    format!("--correction Step-{number}")
                } else {
                    String::new()
                };
                self.desk.publish(&month, &format!("{as_of} {correction}"));
                self.check(&month);
            }
            Action::PublishSeries => self.publish_series(),
        }
    }

    fn take_a_month(&mut self) {
        if self.months < MONTHS {
            self.desk.take(&format!("m{}", self.months));
            self.months += 1;
        }
    }

    fn judge(&mut self, month: &str, issuer: &str, is_confirmed: bool) {
        let verdict = if is_confirmed { "confirm" } else { "reject" };
        self.desk.judge(month, issuer, &[("verdict", verdict)]);
        self.cases.get_mut(&field_of(issuer)).unwrap().is_confirmed = is_confirmed;
    }

    /// Reads the promises as the operator does, from the letter. Returns whether there is one.
    fn note_promises(&mut self, letters: &str) -> bool {
        let Ok(letter) =
            std::fs::read_to_string(self.desk.path(&format!("{letters}/127.0.0.1/en.md")))
        else {
            return false;
        };
        for (field, case) in &mut self.cases {
            if let Some(section) = letter
                .split("\n## ")
                .find(|section| section.contains(field))
            {
                let (_, day) = section.split_once("on or after ").unwrap();
                case.named_from = case.named_from.max(Some(day[..10].parse().unwrap()));
            }
        }
        true
    }

    fn publish_series(&self) {
        self.desk
            .run(&format!("publish census public --as-of {}", self.today));
        assert_eq!(self.desk.names_in("public").len(), self.months);
        for month in 0..self.months {
            self.check(&format!("m{month}"));
        }
    }

    fn check(&self, month: &str) {
        let files = [
            "servers.jsonl",
            "report/figures.json",
            "report/en/report.md",
        ];
        let published = files
            .map(|file| self.desk.read(&format!("public/{month}/{file}")))
            .concat();
        for (field, case) in &self.cases {
            let may_be_named = case.is_confirmed && case.named_from <= Some(self.today);
            assert_eq!(
                published.contains(field),
                may_be_named,
                "{field} in {month} on {}",
                self.today
            );
        }
    }
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let action = prop_oneof![
        2 => Just(Action::Run),
        4 => Just(Action::Confirm),
        1 => Just(Action::Reject),
        2 => Just(Action::Notice),
        1 => Just(Action::Send),
        1 => Just(Action::Recheck),
        1 => Just(Action::Copy),
        3 => Just(Action::Correct),
        1 => Just(Action::PublishSeries),
    ];
    let step = (action, 0..MONTHS, 0..ISSUERS.len(), 0..8_u64);
    let step = step.prop_map(|(action, month, server, days_later)| Step {
        action,
        month,
        server,
        days_later,
    });
    prop::collection::vec(step, 20)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_is_named_before_its_promised_day_or_after_its_rejection(steps in steps()) {
        let mut model = Model {
            desk: Desk::with_servers(&ISSUERS.map(|issuer| (issuer, asking_for(issuer)))),
            today: NaiveDate::from_ymd_opt(2040, 1, 1).unwrap(),
            months: 0,
            cases: ISSUERS.into_iter().map(|issuer| (field_of(issuer), Case::default())).collect(),
        };
        model.take_a_month();
        for (number, step) in steps.into_iter().enumerate() {
            model.play(number, step);
        }
        for _ in 1..MONTHS {
            model.take_a_month();
        }
        model.publish_series();
    }
}
