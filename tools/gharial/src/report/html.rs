// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The page: its markup, style and scripts, and the capture as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use gharial_capture::{OwnerId, Owners};
use serde::Serialize;

use super::incidents::Cause;
use super::summary::Summary;
use super::tables::Report;
use super::timeline::{Lane, Timeline, NO_COUNT};

const MARKUP: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 3] = [
    include_str!("page/data.js"),
    include_str!("page/draw.js"),
    include_str!("page/page.js"),
];

const SEVERAL: i64 = -3;

/// Times count from `origin`, because JavaScript's numbers hold only 53 bits.
#[derive(Serialize)]
struct Page<'a> {
    report: &'a Report,
    origin: String,
    span: u64,
    resolution: u64,
    exact: bool,
    events: Vec<&'a str>,
    /// The id, process, whether it is an interrupt, and name, of each owner that is drawn.
    owners: BTreeMap<u32, (u32, u32, bool, &'a str)>,
    lanes: Vec<PageLane>,
    markers: Vec<(u64, &'a str)>,
}

#[derive(Serialize)]
struct PageLane {
    /// `None` for the bus.
    cpu: Option<u32>,
    /// For each segment, the time since the one before, and its own length.
    pauses: Vec<u64>,
    lengths: Vec<u64>,
    /// -1 is nobody, and [`SEVERAL`] is no one above all.
    owners: Vec<i64>,
    hits: Vec<i64>,
    mixed: Vec<u8>,
    /// An event, and its count in each segment; -1 is none.
    rows: Vec<(usize, Vec<i64>)>,
    /// The start, end and cause of each stretch with missing counts.
    gaps: Vec<(u64, u64, &'static str)>,
}

fn page_lane(stream: u32, lane: &Lane, summary: &Summary) -> PageLane {
    let (events, origin) = (summary.events.all(), summary.first_ns);
    let segments = || lane.segments.iter();
    let number = |id: Option<OwnerId>| id.map_or(-1, |id| id.0.into());
    let ends = [origin].into_iter().chain(segments().map(|s| s.end_ns));
    let row = |event: usize| {
        let counts = || lane.counts.iter().skip(event).step_by(events.len());
        let belongs = events[event].streams.contains(&stream) || counts().any(|&c| c != NO_COUNT);
        belongs.then(|| {
            (
                event,
                counts().map(|&c| c.try_into().unwrap_or(-1)).collect(),
            )
        })
    };
    let gaps = summary
        .incidents
        .gaps
        .iter()
        .filter_map(|gap| match gap.cause {
            Cause::Missing(why) if gap.stream == stream => {
                let [start, end] = [gap.start_ns, gap.end_ns].map(|ns| ns.saturating_sub(origin));
                Some((start, end, why.explanation()))
            }
            _ => None,
        });
    PageLane {
        cpu: Some(stream).filter(|_| summary.info.bus_stream != Some(stream)),
        pauses: segments()
            .zip(ends)
            .map(|(s, end)| s.start_ns - end)
            .collect(),
        lengths: segments().map(|s| s.end_ns - s.start_ns).collect(),
        owners: segments()
            .map(|s| {
                if s.owner.is_none() || s.has_majority() {
                    number(s.owner)
                } else {
                    SEVERAL
                }
            })
            .collect(),
        hits: segments().map(|s| number(s.hit)).collect(),
        mixed: segments().map(|s| s.mixed.into()).collect(),
        rows: (0..events.len()).filter_map(row).collect(),
        gaps: gaps.collect(),
    }
}

pub fn write(
    out: &mut impl Write,
    report: &Report,
    summary: &Summary,
    timeline: &Timeline,
    owners: &Owners,
) -> io::Result<()> {
    let origin = summary.first_ns.min(summary.last_ns);
    let lanes = || {
        (0..)
            .zip(&timeline.lanes)
            .filter(|(_, lane)| !lane.segments.is_empty())
    };
    let segments = lanes().flat_map(|(_, lane)| &lane.segments);
    let mut drawn = BTreeMap::new();
    for id in segments
        .flat_map(|segment| [segment.owner, segment.hit])
        .flatten()
    {
        let owner = &owners[id];
        drawn.insert(
            id.0,
            (owner.id, owner.pid, owner.is_irq, owner.name.as_str()),
        );
    }
    let markers = summary.incidents.markers.iter();
    let page = Page {
        report,
        origin: origin.to_string(),
        span: summary.last_ns - origin,
        resolution: timeline.grain.resolution_ns,
        exact: summary.info.owners_are_exact(),
        events: summary
            .events
            .all()
            .iter()
            .map(|e| e.name.as_str())
            .collect(),
        owners: drawn,
        lanes: lanes()
            .map(|(stream, lane)| page_lane(stream, lane, summary))
            .collect(),
        markers: markers
            .map(|m| (m.time_ns.saturating_sub(origin), m.text.as_str()))
            .collect(),
    };
    // In JSON a `<` can only be in a string, and without one no text can end the element.
    let json = serde_json::to_string(&page)?.replace('<', "\\u003c");
    write!(
        out,
        "{MARKUP}<style>\n{STYLE}</style>\n\
         <script id=\"data\" type=\"application/json\">{json}</script>\n\
         <script>\n{}</script>\n",
        SCRIPTS.concat()
    )
}
