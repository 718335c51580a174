//! What is made of the results: the report, the review sheet, notices, one server, a difference, a scan, the publication and the site.

pub mod diff;
pub mod notices;
pub mod publish;
pub mod recheck_summary;
pub mod report;
pub mod review;
pub mod scan;
pub mod show;
pub mod site;
