//! Where a connection leads, and by which rules.

use url::{Host, Url};

use crate::model::site::Hosting;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub host: Host,
    pub port: u16,
    /// The user chose the URLs of the registry and the services, so the address guard does not check them.
    pub chosen_by_user: bool,
    /// Turns gzip decoding off. Some stores label a `.tgz` as gzip-encoded, but its digest is of the packed bytes.
    pub serves_archives: bool,
}

impl Target {
    pub fn of(url: &Url) -> Self {
        let host = url
            .host()
            .map_or(Host::Domain(String::new()), |host| host.to_owned());
        Self {
            host,
            port: url.port_or_known_default().unwrap_or(443),
            chosen_by_user: false,
            serves_archives: false,
        }
    }

    /// Who could ban us from this host and from others at once. The tenants of a platform share its firewall.
    pub fn operator(&self) -> String {
        match &self.host {
            Host::Domain(name) => {
                Hosting::of_domain(name.trim_end_matches('.').to_owned()).platform
            }
            address => address.to_string(),
        }
    }

    pub fn is_named(&self) -> bool {
        matches!(self.host, Host::Domain(_))
    }
}
