//! What any repair table adds to the top: from the move in force to each site's choice, and from
//! the sites' invariants to the moves that would break one.

use super::moves::{Move, Repair};
use super::site::Site;
use crate::Bus;
use crate::wiring::{AddedPort, Lookup, Net, Width, Wiring};

/// The choices of all sites, the first site's lowest.
const CHOICES: &str = "rtlmon_choices";
const CHOICES_OF: &str = "rtlmon_choices_of";

fn total_width(sites: &[Site]) -> usize {
    sites.iter().map(|site| site.choice_width() as usize).sum()
}

impl Repair {
    /// Declares the choices that the move on the net `chosen` stands for.
    pub(super) fn declare_choices(&self, chosen: &str, wiring: &mut Wiring) {
        let arm = |(number, chosen): (usize, &Move)| {
            let choices = self
                .sites
                .iter()
                .enumerate()
                .rev()
                .map(|(index, site)| Net::Number {
                    width: site.choice_width() as usize,
                    value: chosen.choice(index),
                });
            (
                number,
                Net::Concat(choices.collect()),
                self.describe(number),
            )
        };

        let width = total_width(&self.sites);
        wiring.lookup(Lookup {
            name: CHOICES_OF,
            argument_width: self.move_width() as usize,
            width,
            arms: self.moves.iter().enumerate().skip(1).map(arm).collect(),
        });
        let choices = Net::Call(CHOICES_OF, Net::from(chosen).into());
        wiring.driven_wire(Width::Bits(width), CHOICES, choices);
    }

    /// A site's part of the choices.
    pub(crate) fn choice_net(&self, site: usize) -> Net {
        let width = self.sites[site].choice_width() as usize;
        Net::slice(CHOICES, total_width(&self.sites[..site]), width)
    }

    /// What the table adds to the top.
    pub(crate) fn ports(&self, has_host: bool) -> Vec<AddedPort> {
        let mut ports = vec![AddedPort::new(Self::MOVE_PORT, has_host, self.move_width())];
        if has_host && self.has_lockstep() {
            ports.push(AddedPort::output(
                Self::STEERED_PORT,
                self.moves.len() as u32,
            ));
        }
        ports
    }

    /// Declares the choices, and drives [`Self::STEERED_PORT`]. `broken` has each site with its
    /// lowest bit on [`Bus::Broken`].
    pub(crate) fn selectors(&self, broken: &[(usize, u32)], has_host: bool) -> Wiring {
        let mut wiring = Wiring::default();
        self.declare_choices(Self::MOVE_PORT, &mut wiring);
        if !self.has_lockstep() {
            return wiring;
        }

        let breaks = |chosen: &Move| {
            let bit = |&(site, low): &(usize, u32)| {
                Net::bit(Bus::Broken.port(), low as usize + chosen.choice(site))
            };
            vec![Net::Any(broken.iter().map(bit).collect())]
        };
        let steered = Net::Rows(self.moves.iter().rev().map(breaks).collect());
        if has_host {
            wiring.assign(Self::STEERED_PORT, steered);
        } else {
            wiring.driven_wire(Width::Bits(self.moves.len()), Self::STEERED_PORT, steered);
        }
        wiring
    }
}
