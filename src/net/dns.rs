//! Turning a host into the addresses that may be dialled.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::net::NetError;
use hickory_resolver::proto::rr::{Name, RecordType};
use parking_lot::RwLock;
use url::Host;

use super::failure::is_exhaustion;
use super::target::Target;
use super::{Settings, guard};
use crate::model::failure::{Cause, Failure};
use crate::model::site::is_within;

/// A table that replaces DNS in the demo and the tests. No other name exists there, and nor does an IPv6 route.
pub type FixedHosts = Arc<RwLock<HashMap<String, Vec<SocketAddr>>>>;

enum Source {
    /// An unreadable configuration matters only once a name has to be resolved.
    System(Result<Box<TokioResolver>, String>),
    Fixed(FixedHosts),
}

pub struct Resolver {
    source: Source,
    allow_net: Vec<ipnet::IpNet>,
    /// False with a proxy, since the route that counts is then the proxy's.
    dials_directly: bool,
}

impl Resolver {
    pub fn new(settings: &Settings) -> Self {
        let system = || {
            let mut builder = TokioResolver::builder_tokio()?;
            let options = builder.options_mut();
            // No cache: a connection keeps its own addresses, and the check for an outage needs fresh answers.
            options.cache_size = 0;
            options.timeout = options.timeout.min(Duration::from_secs(4));
            options.attempts = 1;
            options.max_active_requests = 1024;
            builder.build().map(Box::new)
        };
        let source = match &settings.fixed_hosts {
            Some(hosts) => Source::Fixed(hosts.clone()),
            None => Source::System(system().map_err(|error| error.to_string())),
        };
        Self {
            source,
            allow_net: settings.allow_net.clone(),
            dials_directly: settings.proxy.is_none(),
        }
    }

    /// Why no name at all can be resolved, if that is so.
    pub fn broken(&self) -> Option<&str> {
        match &self.source {
            Source::System(Err(error)) => Some(error),
            _ => None,
        }
    }

    pub async fn addresses(&self, target: &Target) -> Result<Vec<SocketAddr>, Failure> {
        let at_port = |address: IpAddr| SocketAddr::new(address, target.port);
        let found = match (&target.host, &self.source) {
            (Host::Ipv4(address), _) => vec![at_port((*address).into())],
            (Host::Ipv6(address), _) => vec![at_port(address.to_canonical())],
            (Host::Domain(name), Source::Fixed(hosts)) => hosts
                .read()
                .get(name)
                .cloned()
                .ok_or_else(|| Cause::NoSuchHost.because("no such host"))?,
            (Host::Domain(_), Source::System(Err(error))) => return Err(Cause::Ours.because(error)),
            (Host::Domain(name), Source::System(Ok(resolver))) => {
                let mut query = name_of(name)?;
                // A stranger's name is kept away from this machine's search domains.
                query.set_fqdn(!target.chosen_by_user || name.ends_with('.'));
                self.look_up(resolver, &query)
                    .await?
                    .into_iter()
                    .map(at_port)
                    .collect()
            }
        };
        let may_dial = |address: &SocketAddr| {
            target.chosen_by_user || guard::may_dial(address.ip(), &self.allow_net)
        };
        let mut vetted: Vec<_> = found.into_iter().filter(may_dial).collect();
        if vetted.is_empty() {
            return Err(
                Cause::Address.because("the address is not public; --allow-net admits a range")
            );
        }
        vetted.retain(|address| address.is_ipv4() || self.has_route(address.ip()));
        if vetted.is_empty() {
            Err(Cause::NoRoute.because("no IPv6 route"))
        } else {
            Ok(vetted)
        }
    }

    /// Whether the name exists. Only NXDOMAIN says no, since a name may have no address. `None` if DNS is silent.
    pub async fn knows(&self, name: &str) -> Option<bool> {
        match &self.source {
            Source::Fixed(hosts) => Some(hosts.read().keys().any(|host| is_within(host, name))),
            Source::System(resolver) => match resolver
                .as_ref()
                .ok()?
                .lookup(name_of(name).ok()?, RecordType::A)
                .await
            {
                Ok(_) => Some(true),
                Err(error) if error.is_nx_domain() => Some(false),
                Err(error) => error.is_no_records_found().then_some(true),
            },
        }
    }

    async fn look_up(&self, resolver: &TokioResolver, name: &Name) -> Result<Vec<IpAddr>, Failure> {
        let mut addresses = Vec::new();
        for record_type in [RecordType::A, RecordType::AAAA] {
            match resolver.lookup(name.clone(), record_type).await {
                Ok(found) => addresses.extend(
                    found
                        .answers()
                        .iter()
                        .filter_map(|record| record.data.ip_addr()),
                ),
                Err(error) if error.is_nx_domain() => break,
                Err(error) if error.is_no_records_found() || !addresses.is_empty() => {}
                Err(error) => return Err(failure_of(&error)),
            }
            let is_enough =
                |address: &IpAddr| !guard::may_dial(*address, &[]) || self.has_route(*address);
            if addresses.iter().any(is_enough) {
                break;
            }
        }
        if addresses.is_empty() {
            Err(Cause::NoSuchHost.because("no such host"))
        } else {
            Ok(addresses)
        }
    }

    /// Asks the routing table. Connecting a UDP socket sends nothing.
    fn has_route(&self, address: IpAddr) -> bool {
        if matches!(self.source, Source::Fixed(_)) {
            return address.is_ipv4();
        }
        let any: IpAddr = if address.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let routed = || UdpSocket::bind((any, 0))?.connect((address, 443));
        !self.dials_directly || routed().is_ok() || is_out_of_sockets()
    }
}

/// Label by label, since the parser of whole names refuses an underscore.
fn name_of(host: &str) -> Result<Name, Failure> {
    let labels = host.trim_end_matches('.').split('.').map(str::as_bytes);
    Name::from_labels(labels).map_err(|error| Cause::NoSuchHost.because(error))
}

fn failure_of(error: &NetError) -> Failure {
    let is_ours = matches!(error, NetError::Io(error) if is_exhaustion(error))
        || matches!(error, NetError::Busy);
    // The resolver does not always pass on why it could not open a socket.
    if is_ours || is_out_of_sockets() {
        Cause::Ours
    } else {
        Cause::Dns
    }
    .because(error)
}

pub fn is_out_of_sockets() -> bool {
    UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).is_err_and(|error| is_exhaustion(&error))
}

#[cfg(test)]
mod tests {
    use hickory_resolver::config::{NameServerConfig, ResolverConfig};
    use hickory_resolver::net::runtime::TokioRuntimeProvider;

    use super::*;

    /// A name server on loopback that gives every name the address 127.0.0.1.
    async fn name_server() -> NameServerConfig {
        let socket = tokio::net::UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let mut config = NameServerConfig::udp(Ipv4Addr::LOCALHOST.into());
        config.connections[0].port = socket.local_addr().unwrap().port();
        tokio::spawn(async move {
            let mut query = [0; 512];
            while let Ok((_, client)) = socket.recv_from(&mut query).await {
                let name_end = 12 + query[12..].iter().position(|byte| *byte == 0).unwrap();
                let flags_and_counts = [0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0];
                let record = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1];
                let reply = [
                    &query[..2],
                    &flags_and_counts,
                    &query[12..name_end + 5],
                    &record,
                ]
                .concat();
                socket.send_to(&reply, client).await.unwrap();
            }
        });
        config
    }

    #[tokio::test]
    async fn a_host_with_an_underscore_or_a_leading_hyphen_is_resolved() {
        let config = ResolverConfig::from_name_servers(vec![name_server().await]);
        let system = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
            .build()
            .unwrap();
        let resolver = Resolver {
            source: Source::System(Ok(Box::new(system))),
            allow_net: vec!["127.0.0.1/32".parse().unwrap()],
            dials_directly: true,
        };
        for host in ["plain.a.test", "my_server.a.test", "-mcp.a.test"] {
            let target = Target {
                host: Host::Domain(host.into()),
                port: 443,
                chosen_by_user: false,
                serves_archives: false,
            };
            assert_eq!(
                resolver.addresses(&target).await,
                Ok(vec!["127.0.0.1:443".parse().unwrap()]),
                "{host}"
            );
        }
    }
}
