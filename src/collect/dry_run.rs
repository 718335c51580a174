//! The plan of a census and its duration. No endpoint is contacted, and nothing is written.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use indicatif::HumanDuration;
use url::Url;

use super::evidence::plan::Plan;
use super::ownership::{Domains, Names};
use super::registry::api::LARGEST_PAGE;
use super::{Job, evidence, opt_outs, packages};
use crate::model::evidence::Question;
use crate::model::evidence::Service;
use crate::model::limits;
use crate::model::release::Ecosystem;
use crate::model::site::Hosting;
use crate::net::Net;
use crate::parse::evidence::facts::Facts;
use crate::parse::registry::catalog::Catalog;
use crate::series::Series;
use crate::store::{Census, Raw};
use crate::text::{counted, escape, secrets, template, thousands};

/// A plan needs only the latest version of each listing.
const ALL_VERSIONS: bool = false;
/// A guess for the first month. Later months use the number of pages that the last month had.
const VERSIONS_A_LISTING: usize = 5;
/// A handshake, its notification, a list or two and a clean-up; fewer for an endpoint that refuses.
const REQUESTS_AN_ENDPOINT: f64 = 3.3;
/// How long one endpoint occupies a slot of `--concurrency`, including connecting and occasional timeouts.
const SECONDS_AN_ENDPOINT: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum DryRun {
    Plan,
    /// Prints the plan, and asks each outside service a question whose answer is known.
    CheckServices,
}

pub struct Planned {
    pub lines: Vec<String>,
    /// How many of the test questions of [`DryRun::CheckServices`] failed.
    pub failures: usize,
}

pub async fn plan(mut job: Job, dry_run: DryRun) -> Result<Planned> {
    let mut catalog = Catalog::new(job.selection.clone());
    job.warn_without_token(&catalog);
    let folder = job.folder();
    job.net.opt_out = job.opt_outs(&folder)?;
    let census =
        Census::open(&folder).unwrap_or_else(|_| Census::new(&folder, job.fresh_manifest(&folder)));
    let net = Net::new(job.net, None)?;
    let is_paged = job.source.dump().is_none();
    let began = std::time::Instant::now();
    job.source
        .read_into(&mut catalog, &net, ALL_VERSIONS, |_| Ok(()), |_| ())
        .await?;
    let reading = began.elapsed();
    opt_outs::apply(&net, &catalog);
    let servers = catalog.all().count();
    let deleted = catalog.all().filter(|listing| listing.is_deleted()).count();
    let mut lines = vec![
        format!("Plan for {}. No endpoint was contacted.", folder.display()),
        format!(
            "  {} servers, of which {deleted} deleted; {} entries without a name",
            count(servers),
            catalog.unreadable_entries
        ),
    ];
    let registry = is_paged.then(|| plan_registry(&catalog, &census, &net, reading, &mut lines));
    let crawl = job
        .probing
        .map(|probing| plan_crawl(&catalog, &net, probing.concurrency, &mut lines));
    let evidence = job.evidence.as_ref().map(|settings| {
        let mut duration = Duration::ZERO;
        if settings.asks_for_evidence() {
            duration = plan_evidence(&catalog, settings, &mut lines);
        }
        if settings.read_packages {
            packages::warn_without_registry(&catalog, settings);
            let [releases, _opted_out] = packages::releases_of(&catalog, &net.settings.opt_out);
            let listed = releases.len();
            let (archives, bytes) = packages::estimate(releases, &census);
            let downloading =
                Duration::from_secs_f64(archives as f64 / settings.rate.unwrap_or(packages::RATE));
            lines.push(format!(
                "Packages: {} of {} archives to download, about {} in {}, after the evidence.",
                count(archives),
                count(listed),
                indicatif::DecimalBytes(bytes),
                HumanDuration(downloading)
            ));
            duration += downloading;
        }
        duration
    });
    let ownership = match &job.evidence {
        Some(settings) if settings.rdap_bootstrap.is_some() => Some(plan_ownership(
            &catalog, &census, &net, settings, &mut lines,
        )?),
        _ => None,
    };
    lines.push(format!(
        "Expected duration: about {}: first the registry, and then the other stages side by side.",
        HumanDuration(
            registry.unwrap_or_default() + crawl.max(evidence).max(ownership).unwrap_or_default()
        )
    ));
    let mut failures = 0;
    if dry_run == DryRun::CheckServices {
        lines.push("Services:".into());
        let is_understood = servers > catalog.unreadable_entries;
        failures += usize::from(!is_understood);
        lines.push(format!(
            "  the registry: {}",
            if is_understood {
                "understood"
            } else {
                "FAILED: too few of its entries could be read"
            }
        ));
        if let Some(settings) = &job.evidence {
            for verdict in evidence::check::run(&net, &catalog, settings).await {
                failures += usize::from(verdict.has_failed);
                lines.push(verdict.line);
            }
        }
    }
    Ok(Planned { lines, failures })
}

fn count(count: usize) -> String {
    thousands(count as i64)
}

/// `reading` is how long the latest versions took just now.
fn plan_registry(
    catalog: &Catalog,
    census: &Census,
    net: &Net,
    reading: Duration,
    lines: &mut Vec<String>,
) -> Duration {
    let pages_of = |entries: usize| entries.div_ceil(LARGEST_PAGE).max(1);
    let series = Series::around(census);
    let last_month = series.months().rfind(|month| {
        month.manifest.complete
            && month.manifest.all_versions
            && month.manifest.shares_registry(&census.manifest)
    });
    let pages = match last_month.and_then(|month| month.manifest.records.get(&Raw::Registry)) {
        _ if !census.manifest.all_versions => pages_of(catalog.entries),
        Some(pages) => pages_of(catalog.entries).max(*pages as usize),
        None => pages_of(catalog.entries * VERSIONS_A_LISTING),
    };
    let time_a_page = reading
        .div_f64(pages_of(catalog.entries) as f64)
        .max(Duration::from_secs_f64(1.0 / net.settings.rate));
    let duration = time_a_page.mul_f64(pages as f64);
    lines.push(format!(
        "Registry: about {} in {}.",
        counted(pages, "page"),
        HumanDuration(duration)
    ));
    duration
}

fn plan_crawl(
    catalog: &Catalog,
    net: &Net,
    concurrency: usize,
    lines: &mut Vec<String>,
) -> Duration {
    let settings = &net.settings;
    let endpoints = catalog.endpoints();
    let mut sites = HashMap::<_, usize>::new();
    let mut platforms = HashMap::<_, usize>::new();
    for url in endpoints.keys() {
        let may_contact = |parsed: &Url| {
            !template::is_template(url)
                && !secrets::url_holds_credential(parsed)
                && !net.has_opted_out(parsed)
        };
        if let Some(hosting) = Url::parse(url)
            .ok()
            .filter(may_contact)
            .as_ref()
            .and_then(Hosting::of)
        {
            *platforms.entry(hosting.platform).or_default() += 1;
            *sites.entry(hosting.site).or_default() += 1;
        }
    }
    let contacted: usize = sites.values().sum();
    let (busiest, name) = sites
        .iter()
        .map(|(site, count)| (*count, site.as_str()))
        .max()
        .unwrap_or((0, "none"));
    let most_at_the_rate = (busiest as f64)
        .max(platforms.into_values().max().unwrap_or_default() as f64 / limits::PLATFORM_FACTOR);
    let seconds = (most_at_the_rate * REQUESTS_AN_ENDPOINT / settings.rate)
        .max(contacted as f64 * SECONDS_AN_ENDPOINT / concurrency as f64);
    let duration = Duration::from_secs_f64(seconds);
    let requests = (contacted as f64 * REQUESTS_AN_ENDPOINT) as usize;
    lines.extend([
        format!(
            "  {} endpoints, of which {} are templates, hold a credential or opted out",
            count(endpoints.len()),
            count(endpoints.len() - contacted)
        ),
        format!(
            "  {} sites; the busiest is {}, with {} endpoints",
            count(sites.len()),
            escape::visible(name),
            count(busiest)
        ),
        format!(
            "Crawl: about {} requests in {}, at {} a second to one site.",
            count(requests),
            HumanDuration(duration),
            settings.rate
        ),
    ]);
    duration
}

fn plan_evidence(
    catalog: &Catalog,
    settings: &evidence::Settings,
    lines: &mut Vec<String>,
) -> Duration {
    let registries: Vec<_> = Ecosystem::BOTH
        .into_iter()
        .filter(|it| settings.registry(*it, catalog).is_some())
        .collect();
    let mut estimate = Plan::new(catalog, settings.scope).estimate(&registries);
    let needs_token = |service: Service| service.is_github() || service == Service::Scorecard;
    estimate.retain(|(service, _)| settings.github_token.is_some() || !needs_token(*service));
    estimate.retain(|(service, _)| settings.scope.asks(*service));
    let duration_of = |(service, requests): &(Service, usize)| {
        service
            .time_a_request(settings.rate)
            .mul_f64(*requests as f64)
    };
    let total = estimate.iter().map(|(_, requests)| requests).sum();
    let longest = estimate.iter().map(duration_of).max().unwrap_or_default();
    lines.push(format!(
        "Evidence: about {} requests in {}.",
        count(total),
        HumanDuration(longest)
    ));
    lines.extend(estimate.iter().map(|it| {
        format!(
            "  {}: {} requests, {}",
            it.0,
            count(it.1),
            HumanDuration(duration_of(it))
        )
    }));
    longest
}

fn plan_ownership(
    catalog: &Catalog,
    census: &Census,
    net: &Net,
    settings: &evidence::Settings,
    lines: &mut Vec<String>,
) -> Result<Duration> {
    let domains = Domains::of(catalog, net);
    let mut open = domains.0.clone();
    domains.for_each_unexpired(census, |name, _| drop(open.remove(name)))?;
    let mut by_ending = HashMap::<_, usize>::new();
    for name in open.keys() {
        *by_ending.entry(name.rsplit('.').next()).or_default() += 1;
    }
    let busiest = by_ending.into_values().max().unwrap_or_default();
    let duration = Service::Rdap
        .time_a_request(settings.rate)
        .mul_f64(busiest as f64);
    let names = Names::of(catalog, &Facts::default(), &Default::default());
    let batches = names.accounts.len().div_ceil(Question::ACCOUNTS_A_BATCH);
    lines.extend([
        format!("Ownership: {} of {} domains to ask RDAP about, in about {}.", count(open.len()), count(domains.0.len()), HumanDuration(duration)),
        format!("  GitHub: {} requests, about {} accounts, and one more for each organisation", count(batches), count(names.accounts.len())),
        format!("  npm and PyPI: at most {} requests, and none where the evidence finds the version that was first listed", count(names.packages.len())),
    ]);
    Ok(duration)
}
