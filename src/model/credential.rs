//! The labels of a field that asks for a secret, or only looks as if it did.

use super::label::label;

label! {
    pub enum CredentialKind {
        /// An API key, a licence key, or the secret half of an access-key pair.
        ApiKey,
        /// An access, refresh, bot or login token, or an `Authorization` value.
        Token,
        /// A password, passphrase or PIN, being used or being set.
        Password,
        /// An OAuth client secret, or a signing or webhook secret.
        ClientSecret,
        /// A private key, seed phrase or service-account key.
        PrivateKey,
        /// A login cookie.
        Cookie,
        /// A database or broker URI that is described or shown as holding a password.
        ConnectionString,
        /// A one-time login, 2FA or authorization code.
        OneTimeCode,
        /// A value for a secret store, or an untyped bag of credentials.
        SecretValue,
    }
}

label! {
    pub enum Rule {
        /// The name ends in a word for a credential.
        Name,
        /// The name is doubtful, and the description names a credential.
        NameAndDescription,
        /// The name is doubtful, and it or its description names an issuer.
        NameAndIssuer,
        /// The name is doubtful, and the tool logs in or stores secrets.
        NameAndTool,
        /// The name is `token`, `secret` or `credentials`, and nothing speaks against it.
        BareName,
        /// A secret that the server handed out, whose holder controls something.
        IssuedSecret,
        /// The subject of the description is a credential.
        Description,
        /// The description, pattern or an example shows an issuer's key prefix.
        KeyPrefix,
        /// A URI is described or shown with a password in it.
        UriWithPassword,
        /// The field has `format: "password"`.
        PasswordFormat,
        /// No rule found it, and a reviewer did.
        Reviewer,
    }
}

label! {
    pub enum LookAlike {
        /// A paging or sync cursor.
        Paging,
        /// Tokens of a language model, or of a design system.
        ModelTokens,
        /// A crypto asset.
        CryptoAsset,
        /// A public key, or the public half of a pair.
        PublicKey,
        /// A CSRF, captcha, idempotency or confirmation token.
        RequestToken,
        /// A device's push token.
        PushToken,
        /// The id of a document or item that its vendor calls a token.
        DocumentId,
        /// A key of a map, cache, project or issue.
        MapKey,
        /// The id, name, type or path of a credential.
        Reference,
        /// A boolean, a number or a choice from a list.
        NotText,
        /// An object whose own properties are judged instead.
        Container,
        /// Another meaning of the word, or nothing that shows a secret.
        NotSecret,
        /// A rule found it, and a reviewer rejected it.
        ReviewerRejected,
    }
}

label! {
    pub enum Alternative {
        /// An HTTP header.
        Header,
        /// OAuth.
        Oauth,
        /// Installing an app.
        AppInstall,
        /// A narrowly scoped token.
        ScopedToken,
    }
}
