//! What can change from one census to the next.

use super::label::label;

label! {
    pub enum ChangeKind {
        /// A server entered the registry.
        ServerNew,
        /// A server left the registry, or was deleted.
        ServerGone,
        /// A staying server lists a new host in place of an old one.
        HostMoved,
        /// An endpoint answered both times, in another class.
        AuthChanged,
        /// An endpoint answered before, and not now. Nothing on it counts as fixed.
        StoppedAnswering,
        /// An endpoint answers now, and did not before.
        BeganAnswering,
        /// A credential field is new on an endpoint whose tools were read both times.
        CredentialAdded,
        /// A credential field is gone from an endpoint whose tools were read both times.
        CredentialRemoved,
        /// A tool's description changed in more than its numbers. Only from an earlier release; see `tool_changes`.
        DescriptionChanged,
        /// A tool's description changed in its numbers alone. Only from an earlier release; see `tool_changes`.
        DigitsChanged,
        /// A package's new version declares a tool that the old one did not.
        PackageToolAdded,
        /// A package's new version has a new credential field.
        PackageCredentialAdded,
        /// A package's new version has a new e-mail address in its code. Never published.
        PackageAddressAdded,
        /// A package's new version has a new install script. Never published.
        PackageInstallScriptAdded,
        /// A package's new version reads a new secret variable. Never published.
        PackageSecretAdded,
    }
}

impl ChangeKind {
    /// Whether only the tables of an earlier release hold it.
    pub fn is_retired(self) -> bool {
        matches!(self, Self::DescriptionChanged | Self::DigitsChanged)
    }

    pub fn is_of_a_package(self) -> bool {
        self.is_private() || matches!(self, Self::PackageToolAdded | Self::PackageCredentialAdded)
    }
    /// Whether it is only a lead for the researcher, and so is never published.
    pub fn is_private(self) -> bool {
        matches!(
            self,
            Self::PackageAddressAdded | Self::PackageInstallScriptAdded | Self::PackageSecretAdded
        )
    }
}

label! {
    /// A part of a listing that can differ from one version to the next.
    pub enum ListingPart {
        /// The URLs of its remotes.
        Remotes,
        /// The names of its packages.
        Packages,
        /// Its repository.
        Repository,
        /// The secrets that it asks its user to configure.
        Secrets,
    }
}

label! {
    /// A change in whom a listing's user has to trust, or with what.
    pub enum Move {
        /// The listing dropped one host and added another.
        Host,
        /// The listing dropped one package and added another.
        Package,
        /// The listing names another repository.
        Repository,
        /// The listing asks for a secret, and did not before.
        Secret,
    }
}

label! {
    pub enum ToolChangeKind {
        /// The tool is new.
        Added,
        /// The tool is gone.
        Removed,
        /// Its description or one of its two titles differs.
        Description,
        /// Its input schema or its output schema differs.
        Schema,
        /// One of its four hints differs.
        Hint,
        /// The server's instructions differ.
        Instructions,
    }
}

label! {
    pub enum Headline {
        /// Listed servers, without the deleted ones.
        Servers,
        /// Distinct URLs.
        Endpoints,
        /// Endpoints that answered.
        Answered,
        /// Endpoints that accept a handshake from anyone.
        Open,
        /// Endpoints with OAuth.
        Oauth,
        /// Endpoints with other authentication.
        Other,
        /// Tools.
        Tools,
        /// Credential fields.
        CredentialFields,
        /// Endpoints with a credential field.
        CredentialEndpoints,
        /// Credential fields that ask for a third party's key, reviewed or not.
        ThirdPartyFields,
        /// Servers marked Verified.
        Verified,
    }
}

impl Headline {
    pub fn depends_on_rules(self) -> bool {
        matches!(
            self,
            Self::CredentialFields
                | Self::CredentialEndpoints
                | Self::ThirdPartyFields
                | Self::Verified
        )
    }
}
