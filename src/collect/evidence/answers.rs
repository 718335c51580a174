//! Keeps each reply in `raw/`, and folds it into the facts so far.

use chrono::Utc;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::reply::{Body, Reply};
use crate::net::Net;
use crate::parse::evidence::answers::LEAVE_READMES;
use crate::parse::evidence::facts::{Facts, NextStep};
use crate::process::progress::Meter;
use crate::store::Log;

/// What the services have said so far, in `raw/` and as facts.
pub struct Answers<'a> {
    pub net: &'a Net,
    log: &'a Log,
    pub facts: Mutex<Facts>,
    /// Wakes the services that wait for others: something was answered, or a service has finished.
    pub news: watch::Sender<()>,
    pub meter: &'a Meter,
}

impl<'a> Answers<'a> {
    pub fn new(net: &'a Net, log: &'a Log, facts: Facts, meter: &'a Meter) -> Self {
        Self {
            net,
            log,
            facts: Mutex::new(facts),
            news: watch::Sender::default(),
            meter,
        }
    }

    /// Keeps the text of a file as if a service had given it.
    pub fn keep_given(&self, question: &Question, text: &str) {
        let reply = Reply {
            status: Some(200),
            body: Body::Text(text.to_owned()),
            ..Reply::default()
        };
        self.keep(question, reply);
    }

    /// Stores the reply, and returns it with what is left to ask.
    pub fn keep(&self, question: &Question, reply: Reply) -> (NextStep, Reply) {
        let record = EvidenceRecord::Asked {
            time: Utc::now(),
            question: question.clone(),
            reply,
        };
        let folded = self.keep_record(&record);
        let EvidenceRecord::Asked { reply, .. } = record else {
            return (folded, Reply::default());
        };
        (folded, reply)
    }

    pub fn keep_record(&self, record: &EvidenceRecord) -> NextStep {
        self.net.keep(self.log, record);
        let folded = self.facts.lock().fold(record, LEAVE_READMES);
        if folded != NextStep::Failed {
            self.news.send_replace(());
        }
        folded
    }

    pub fn answered_items(&self, service: Service) -> usize {
        self.facts
            .lock()
            .answered
            .get(&service)
            .map_or(0, |answered| answered.items)
    }

    /// One small question that the service has answered, in this run or an earlier one.
    pub fn answered_question(&self, service: Service) -> Option<Question> {
        self.facts
            .lock()
            .answered
            .get(&service)
            .map(|answered| answered.latest.clone())
    }
}
