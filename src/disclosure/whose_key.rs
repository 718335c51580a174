//! Whose key a field asks for: by the rules, and then by the reviewers.

use super::decision::Decision;
use super::verdict::OWN_SERVICE;
use crate::judge::credential::owner::{Issuer, NamedBy, Operator};
use crate::judge::rules::Rules;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::analyzed::Finding;

#[derive(Default)]
pub struct WhoseKey {
    pub service: Option<String>,
    pub service_known: Option<bool>,
    pub services: Option<String>,
    pub named_by: Option<NamedBy>,
    pub is_own: bool,
    /// The verdict on the claim that it is a third party's, if the rules or a reviewer made one.
    pub accusation: Option<Review>,
}

impl WhoseKey {
    pub fn by_rules(field: &Finding) -> Self {
        Self {
            service: field.service.clone(),
            service_known: field.service_known,
            services: field.services.clone(),
            named_by: field.service_named_by,
            is_own: field.own_key,
            accusation: (field.kind == Kind::ThirdParty).then_some(Review::Unreviewed),
        }
    }

    pub fn is_third_party(&self) -> bool {
        self.accusation
            .is_some_and(|review| review != Review::Rejected)
    }

    pub fn apply(&mut self, decision: &Decision, rules: &Rules, operator: impl Fn() -> Operator) {
        if let Some(service) = decision.service()
            && Some(service) != self.service.as_deref()
        {
            let issuer = decision.issuer().map(|name| Issuer::named(rules, name));
            self.is_own = service == OWN_SERVICE
                || issuer.as_ref().is_some_and(|issuer| operator().is(issuer));
            self.service_known = issuer.as_ref().map(|issuer| issuer.vendor.is_some());
            self.service = issuer.map(|issuer| issuer.name);
            self.services.clone_from(&self.service);
            self.named_by = None;
        }
        // A yes that names no service says only that this is a credential.
        let confirms = decision.review() == Review::Confirmed && decision.service().is_some();
        if self.is_own || decision.review() == Review::Rejected {
            self.dismiss();
        } else if confirms {
            self.accusation = Some(Review::Confirmed);
        } else if decision.review() == Review::Unsure {
            self.accusation = self.accusation.and(Some(Review::Unsure));
        }
    }

    pub fn dismiss(&mut self) {
        self.accusation = self.accusation.and(Some(Review::Rejected));
    }
}
