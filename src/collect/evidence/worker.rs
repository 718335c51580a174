//! Works through one service's questions, and tells a question that fails from a service that is down.

use std::collections::VecDeque;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::time::Instant;

use super::answers::Answers;
use super::batch_size::BatchSize;
use super::client::{Client, Response};
use crate::model::evidence::{Question, Service};
use crate::model::failure::Cause;
use crate::model::limits;
use crate::model::reply::Reply;
use crate::net::GivenUp;
use crate::net::{Retries, RetryPolicy};
use crate::parse::evidence::facts::NextStep;
use crate::parse::evidence::services::explained;
use crate::process::progress;

const PAGES_A_QUESTION: usize = 100;
/// When so many items have failed with no success between, the service is tested before more is asked.
const FAILURES_THAT_SUGGEST_AN_OUTAGE: usize = 3;
/// Fewer unanswered items than this never count as an outage, whatever their share.
const FEW_ITEMS: usize = 10;

struct Task {
    question: Question,
    retries: Retries,
    not_before: Instant,
    pages: usize,
    /// Whether its repeats were given back after an outage, which happens only once.
    is_renewed: bool,
}

impl Task {
    fn new(question: Question, policy: RetryPolicy) -> Self {
        Self {
            question,
            retries: policy.begin(),
            not_before: Instant::now(),
            pages: 0,
            is_renewed: false,
        }
    }
}

/// The failures since the last answer.
#[derive(Default)]
struct Streak {
    questions: Vec<Question>,
    items: usize,
    /// What the service itself asked for, if it did.
    wait: Option<Duration>,
    trouble: String,
    /// Tasks with no retries left. They get their retries back if the failures turn out to be an outage.
    spent: Vec<Task>,
}

pub struct Worker<'w> {
    client: &'w Client,
    answers: &'w Answers<'w>,
    policy: RetryPolicy,
    queue: VecDeque<Task>,
    batch_size: BatchSize,
    streak: Streak,
    /// The time since which questions were asked and none was answered.
    failing_since: Option<Instant>,
    /// How many items remain unanswered after their retries.
    unanswered: usize,
}

impl<'w> Worker<'w> {
    pub fn new(client: &'w Client, answers: &'w Answers, policy: RetryPolicy) -> Self {
        Self {
            client,
            answers,
            policy,
            queue: VecDeque::new(),
            batch_size: BatchSize::default(),
            streak: Streak::default(),
            failing_since: None,
            unanswered: 0,
        }
    }

    /// Returns when each of `questions` is answered or has used its repeats, or the service is given up.
    pub async fn ask_all(&mut self, questions: Vec<Question>) {
        self.answers
            .meter
            .expect(questions.iter().map(Question::items).sum());
        self.queue.extend(
            questions
                .into_iter()
                .map(|question| Task::new(question, self.policy)),
        );
        let client = self.client;
        let mut in_flight = FuturesUnordered::new();
        loop {
            while in_flight.len() < client.in_flight
                && !self.seems_down()
                && let Some(task) = self.next_task()
            {
                in_flight
                    .push(async move { (client.ask(&task.question, task.not_before).await, task) });
            }
            match in_flight.next().await {
                Some((Some(response), task)) => self.settle(task, response),
                Some((None, _)) => self.queue.clear(),
                None if self.seems_down() && client.is_asking() => self.wait_out_outage().await,
                None => return,
            }
        }
    }

    /// Gives the service up if many items went unanswered: that is an outage, even if a cache passed our test.
    pub fn finish(mut self) {
        self.end_streak();
        let all = self.unanswered + self.answers.answered_items(self.client.service);
        if self.unanswered >= FEW_ITEMS && self.unanswered > all / 4 {
            let why = format!("it left {} of {all} questions unanswered", self.unanswered);
            self.client.give_up(GivenUp {
                why,
                is_transient: true,
            });
        }
    }

    fn next_task(&mut self) -> Option<Task> {
        loop {
            let task = self.queue.pop_front()?;
            if self.client.service != Service::Github
                || self.batch_size.admits(task.question.items())
            {
                return Some(task);
            }
            self.queue_halves(&task.question, self.policy);
        }
    }

    fn queue_halves(&mut self, question: &Question, policy: RetryPolicy) {
        for half in question.halves().into_iter().flatten().rev() {
            self.queue.push_front(Task::new(half, policy));
        }
    }

    fn settle(&mut self, task: Task, response: Response) {
        let items = task.question.items();
        let (folded, reply) = self.answers.keep(&task.question, response.reply);
        match folded {
            NextStep::Failed if response.is_without_token => {
                return self.answers.meter.advance(items);
            }
            NextStep::Failed => return self.note_failure(task, &reply),
            NextStep::Done => {
                self.batch_size.note_success(items);
                self.answers.meter.advance(items);
            }
            NextStep::TooHeavy(rest) => {
                self.batch_size.note_too_heavy(items);
                self.answers.meter.advance(items - rest.items());
                self.queue.push_front(Task::new(rest, self.policy));
            }
            NextStep::NextPage(next) if task.pages < PAGES_A_QUESTION => {
                self.answers.meter.advance(items - next.items());
                self.queue.push_front(Task {
                    pages: task.pages + 1,
                    ..Task::new(next, self.policy)
                });
            }
            NextStep::NextPage(_) => self.answers.meter.advance(items),
        }
        self.failing_since = None;
        self.end_streak();
    }

    fn note_failure(&mut self, mut task: Task, reply: &Reply) {
        let items = task.question.items();
        let wait = self.client.wait_asked_by(reply);
        self.failing_since.get_or_insert_with(Instant::now);
        self.streak.trouble = reply.trouble();
        if let Some(wait) = wait {
            self.client.pause(wait);
            self.streak.wait = self.streak.wait.max(Some(wait));
        }
        let is_github = self.client.service == Service::Github;
        let is_too_heavy = wait.is_none()
            && ((is_github && reply.status.is_some_and(|status| status != 503))
                || reply.status == Some(400)
                || matches!(reply.cause(), Some(Cause::Timeout | Cause::TooLarge)));
        if is_too_heavy && self.may_halve(&task.question) {
            self.count_in_streak(&task.question, 1);
            self.batch_size.note_too_heavy(items);
            return self.queue_halves(&task.question, self.policy);
        }
        if is_too_heavy && task.retries.failures() == 0 {
            self.batch_size.reset();
        }
        // These services serve only one list, so a failure of that list counts as an outage of the service.
        let is_a_list = matches!(
            self.client.service,
            Service::Popular | Service::RdapBootstrap
        );
        let is_whole_service = is_a_list && reply.is_transient();
        self.count_in_streak(
            &task.question,
            if is_whole_service {
                FAILURES_THAT_SUGGEST_AN_OUTAGE
            } else {
                items
            },
        );
        match task
            .retries
            .after_failure(wait)
            .filter(|_| wait.is_some() || reply.is_transient())
        {
            Some(backoff) => self.queue.push_back(Task {
                not_before: Instant::now() + backoff,
                ..task
            }),
            // One item can make a whole batch crash.
            None if reply.status == Some(500) && self.may_halve(&task.question) => {
                self.queue_halves(&task.question, self.policy.with_repeats(0));
            }
            None => self.streak.spent.push(task),
        }
    }

    /// Halving finds the few items that are to blame. When many are, it would only multiply the requests.
    fn may_halve(&self, question: &Question) -> bool {
        let tolerated = FEW_ITEMS + self.answers.answered_items(self.client.service) / 100;
        question.halves().is_some() && self.unanswered < tolerated
    }

    fn count_in_streak(&mut self, question: &Question, items: usize) {
        if !self.streak.questions.contains(question) {
            self.streak.questions.push(question.clone());
            self.streak.items += items;
        }
    }

    fn seems_down(&self) -> bool {
        self.streak.wait.is_some() || self.streak.items >= FAILURES_THAT_SUGGEST_AN_OUTAGE
    }

    fn end_streak(&mut self) {
        let spent = std::mem::take(&mut self.streak).spent;
        let items = spent.iter().map(|task| task.question.items()).sum();
        self.unanswered += items;
        self.answers.meter.advance(items);
    }

    /// Sends one test question after each wait, until one is answered or patience ends.
    async fn wait_out_outage(&mut self) {
        let answered_before = self.answers.answered_question(self.client.service);
        let mut retries = RetryPolicy::OUTAGE.begin();
        let mut asked_wait = self.streak.wait;
        let mut was_down = false;
        let has_only_cached_answers = asked_wait.is_none()
            && self
                .failing_since
                .is_some_and(|since| since.elapsed() > limits::OUTAGE_PATIENCE);
        while let Some(wait) = retries
            .after_failure(asked_wait)
            .filter(|_| !has_only_cached_answers)
        {
            // Alternate between a question that was answered before, which tests the service best, and an open one.
            // After a rate limit the open one goes first, so that no quota is wasted.
            let is_turn_of_old =
                retries.failures() % 2 == if self.streak.wait.is_some() { 0 } else { 1 };
            let old = answered_before.clone().filter(|_| is_turn_of_old);
            let is_old = old.is_some();
            let Some(test) = old.or_else(|| self.open_question(retries.failures())) else {
                break;
            };
            let Some(response) = self.client.ask(&test, Instant::now() + wait).await else {
                return;
            };
            let (folded, reply) = self.answers.keep(&test, response.reply);
            if folded != NextStep::Failed || response.is_without_token {
                return self.resume(was_down, (folded == NextStep::Done).then_some(&test));
            }
            asked_wait = self.client.wait_asked_by(&reply);
            self.streak.trouble = reply.trouble();
            if !was_down && (is_old || answered_before.is_none()) {
                was_down = true;
                progress::warn(format!(
                    "{} gives {}; waiting for it",
                    self.client.name,
                    explained(reply.trouble(), &reply)
                ));
            }
        }
        self.client.give_up(GivenUp {
            why: format!("it stayed down ({})", self.streak.trouble),
            is_transient: true,
        });
    }

    /// One open item to test the service with. Each turn picks another, since any single item may always fail.
    fn open_question(&self, turn: u32) -> Option<Question> {
        let waiting = self
            .queue
            .iter()
            .chain(&self.streak.spent)
            .map(|task| &task.question);
        let open = self.streak.questions.iter().take(1).chain(waiting);
        open.cycle()
            .nth(turn.saturating_sub(1) as usize)
            .map(Question::first_item)
    }

    fn resume(&mut self, was_down: bool, answered: Option<&Question>) {
        let tasks = self.queue.len() + self.streak.spent.len();
        self.queue.retain(|task| Some(&task.question) != answered);
        self.streak
            .spent
            .retain(|task| Some(&task.question) != answered);
        self.answers
            .meter
            .advance(tasks - self.queue.len() - self.streak.spent.len());
        if was_down || self.streak.wait.is_some() {
            self.failing_since = None;
            for task in self.streak.spent.extract_if(.., |task| !task.is_renewed) {
                self.queue.push_back(Task {
                    is_renewed: true,
                    ..Task::new(task.question, self.policy)
                });
            }
        }
        if was_down {
            self.batch_size.reset();
        }
        self.end_streak();
    }
}
