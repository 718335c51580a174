//! Tests of the whole pipeline, against servers on loopback.

mod authentication;
mod budgets;
mod conduct;
mod disclosure;
mod evidence;
mod faults;
mod findings;
mod gateways;
mod handshakes;
mod history;
mod hostile;
mod lists;
mod losses;
mod marks;
mod months;
mod opt_outs;
mod outages;
mod own_network;
mod ownership;
mod packages;
mod protocol;
pub mod publishing;
pub mod reporting;
mod site;
mod stored;
mod transport;
mod twins;
