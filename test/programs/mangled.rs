// Rust names: a module and a method. The tests compile it with each mangling scheme.

mod shapes {
    pub struct Grid(pub u64);

    impl Grid {
        #[inline(never)]
        pub fn fill(&mut self) {
            for i in 0..100_000_000 {
                unsafe { std::ptr::write_volatile(&mut self.0, i) };
            }
        }
    }
}

fn main() {
    let mut grid = shapes::Grid(0);
    grid.fill();
    println!("{}", grid.0);
}
