pub enum Figure {
    Dot,
    Circle(f64),
    Box { width: i32, height: i32 },
}

pub static mut CALLS: [u32; 2] = [4, 5];

#[inline(always)]
fn square(side: f64) -> f64 {
    side * side
}

pub fn area(figure: &Figure, scale: Option<&u8>) -> f64 {
    let factor = scale.map_or(1, |value| *value) as f64;
    unsafe { CALLS[1] += 1 };
    match figure {
        Figure::Dot => 0.0,
        Figure::Circle(radius) => square(*radius) * factor,
        Figure::Box { width, height } => (*width * *height) as f64 * factor,
    }
}
