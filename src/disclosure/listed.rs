//! Which servers have a finding, and who answers for each.

use std::collections::HashMap;

use anyhow::Result;

use crate::judge::credential::owner::Operator;
use crate::model::finding::Source;
use crate::model::link::Link;
use crate::model::site::Hosting;
use crate::tables::analyzed::Finding;
use crate::tables::listed::{Remote, Server};
use crate::tables::{Cell, Folder, Row};

#[derive(Default)]
pub struct Listed {
    servers_of_urls: HashMap<String, Vec<String>>,
    /// The publisher and the repository of each server.
    publishers: HashMap<String, (String, Option<String>)>,
}

impl Listed {
    pub fn read(tables: &Folder) -> Result<Self> {
        let mut listed = Self::default();
        tables.for_each(|remote: Remote| {
            listed
                .servers_of_urls
                .entry(remote.url)
                .or_default()
                .push(remote.server)
        })?;
        tables.scan(
            Server::NAME,
            &["name", "publisher", "repository_url"],
            |cells| {
                if let [Cell::Text(name), Cell::Text(publisher), repository] = cells {
                    let repository = crate::tables::Field::from_cell(*repository);
                    listed
                        .publishers
                        .insert(name.to_string(), (publisher.to_string(), repository));
                }
                Ok(())
            },
        )?;
        Ok(listed)
    }

    pub fn servers_at(&self, url: &str) -> &[String] {
        self.servers_of_urls.get(url).map_or(&[], Vec::as_slice)
    }

    pub fn servers_with<'s>(&'s self, finding: &'s Finding) -> &'s [String] {
        finding
            .url()
            .map_or(finding.server.as_slice(), |url| self.servers_at(url))
    }

    /// Who must be told of the finding: the endpoint's site, or else the listing's publisher.
    pub fn operator_of<'s>(&'s self, finding: &'s Finding, server: &str) -> &'s str {
        let publisher = || Some(&self.publishers.get(server)?.0);
        finding
            .site
            .as_ref()
            .or_else(publisher)
            .map_or("", String::as_str)
    }

    /// Whether the publisher of `server` owns the repository that the finding's text comes from. It may not, since
    /// anyone can list any repository.
    pub fn is_owner(&self, finding: &Finding, server: &str) -> bool {
        let Some((publisher, listed)) = self.publishers.get(server) else {
            return false;
        };
        let repository = match finding.source {
            Source::Endpoint => None,
            Source::Readme => Some(&finding.place),
            Source::PackageCode | Source::PackageName => listed.as_ref(),
        };
        let name = publisher.split('.').next().unwrap_or_default();
        let link = repository.and_then(|url| Link::parse(url));
        link.is_some_and(|link| link.owner().1.eq_ignore_ascii_case(name))
    }

    /// The operator of the endpoint at `url`, in the form that the rules compare with a key's issuer.
    pub fn runner_of(&self, url: &str) -> Operator {
        let namespace = |server: &String| server.split('/').next().unwrap_or_default().to_owned();
        Operator {
            hosting: Hosting::of_listed(url),
            namespaces: self.servers_at(url).iter().map(namespace).collect(),
        }
    }
}
