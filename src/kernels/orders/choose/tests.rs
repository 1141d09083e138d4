use super::*;
use crate::kernels::job::{Parameters, Window};
use crate::simd::Backend;

static MAP: [u8; 1 << 23] = [0; 1 << 23];

/// Dot products of `f32` on AVX-512.
const WIDE: Means = Means {
    lanes: 16,
    element_bytes: 4,
    ordered: false,
    together: 4,
    stacked_rows: 4,
    runs: false,
    tiled_poses: SIDE,
};
const NARROW: Means = Means { lanes: 4, together: 1, stacked_rows: 2, tiled_poses: 0, ..WIDE };
const SINGLE: Operand = Operand::Single { equal_lines: false };

/// A square window on a square map whose sites have `site` bytes.
fn job(side: usize, site: usize, window: usize, stride: usize) -> Job<'static> {
    let (line_stride, places) = (side * site, (side - window) / stride + 1);
    let grid = Grid {
        bytes: &MAP[..side * line_stride],
        map_bytes: side * line_stride,
        line_stride,
        rows: places,
        row_pitch: stride * line_stride,
        columns: places,
        column_pitch: stride * site,
    };
    Job::new(
        Backend::current(),
        grid,
        Window { lines: window, line_bytes: window * site },
        &Parameters::NONE,
    )
}

/// `count` stored vectors of `len` bytes.
fn store(count: usize, len: usize) -> Job<'static> {
    let mut job = job(1, len, 1, 1);
    job.grid =
        Grid { bytes: &MAP[..count * len], map_bytes: count * len, columns: count, ..job.grid };
    job
}

#[test]
fn blocks_fill_the_lanes_unless_they_are_few() {
    let blocks = |job, count, means| choose(&job, Operand::Blocks { count }, means);
    assert_eq!(blocks(job(200, 4, 5, 1), 9, &WIDE), Order::Templates { paired: false });
    assert_eq!(blocks(job(200, 4, 9, 1), 4, &WIDE), Order::Placements { together: 4 });
    assert_eq!(blocks(job(20, 32, 3, 1), 4, &WIDE), Order::Templates { paired: true });
    assert_eq!(blocks(job(200, 4, 5, 1), 4, &NARROW), Order::Templates { paired: false });
}

#[test]
fn one_template_goes_by_its_grid() {
    // The last row's tiles would read past the map.
    assert_eq!(choose(&job(128, 4, 8, 1), SINGLE, &WIDE), Order::Stacked { rows: 120 });
    assert_eq!(choose(&job(128, 4, 3, 2), SINGLE, &WIDE), Order::Placements { together: 1 });
    assert_eq!(choose(&job(16, 256, 3, 1), SINGLE, &WIDE), Order::ElementTiles { together: 1 });
    assert_eq!(choose(&job(16, 256, 3, 1), SINGLE, &NARROW), Order::Elements);
    assert_eq!(choose(&job(28, 4, 28, 1), SINGLE, &WIDE), Order::Elements);
}

#[test]
fn poses_go_together_if_they_fill_a_tile() {
    let poses = |job, count| {
        choose(&Job { poses: (count, 4096), response_step: count, ..job }, SINGLE, &WIDE)
    };
    assert_eq!(poses(job(28, 4, 28, 1), 4), Order::ElementTiles { together: SIDE });
    assert_eq!(poses(job(28, 4, 28, 1), 3), Order::Elements);
    assert_eq!(poses(job(128, 4, 3, 1), 5), Order::Placements { together: 4 });
    assert_eq!(poses(job(128, 4, 3, 1), 3), Order::Placements { together: 1 });
}

#[test]
fn sums_run_only_where_all_lines_are_the_same() {
    let (job, bytes) = (job(200, 1, 16, 1), Means { element_bytes: 1, runs: true, ..WIDE });
    assert!(matches!(
        choose(&job, Operand::Single { equal_lines: true }, &bytes),
        Order::Running { .. }
    ));
    assert!(matches!(choose(&job, SINGLE, &bytes), Order::Stacked { .. }));
}

#[test]
fn an_ordered_term_takes_one_order_on_every_backend_and_band() {
    let means = |lanes| Means { lanes, element_bytes: 1, ordered: true, stacked_rows: 0, ..NARROW };
    for (site, window, stride) in (1..40).map(|case| (case, 1 + case % 7, 1 + case % 3)) {
        let whole = job(40, site, window, stride);
        let expected = choose(&whole, SINGLE, &means(16));
        for lanes in [1, 4, 8] {
            assert_eq!(
                choose(&Job { grid: whole.grid.rows(2, 1), ..whole }, SINGLE, &means(lanes)),
                expected
            );
        }
    }
}

#[test]
fn short_or_distant_vectors_go_abreast() {
    let query = |count, len| choose(&store(count, len), Operand::Query, &WIDE);
    assert_eq!(query(96, 64), Order::Abreast { columns: 96, streams: false });
    // The last five cannot be read as whole vectors.
    assert_eq!(query(100, 12), Order::Abreast { columns: 80, streams: false });
    assert_eq!(query(100, 3200), Order::ElementTiles { together: 1 });
    assert_eq!(query(2000, 3200), Order::Abreast { columns: 2000, streams: true });
    assert_eq!(query(2000, 4096), Order::ElementTiles { together: 1 });
}
