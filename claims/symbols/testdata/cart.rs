//! The shop.
/// About carts.
#[derive(Debug)]
pub struct Cart<T> {
    items: Vec<T>,
}

impl<T: Clone> Cart<T> {
    const LIMIT: usize = 10;

    /// About add.
    #[inline]
    pub async fn add(&mut self, item: T) {
        fn check() {}
    }

    fn r#type(&self) -> &str { "é" }
}

impl<'a, T> fmt::Display for &'a shop::Cart<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { Ok(()) }
}

trait Priced {
    type Unit;
    fn price(&self) -> u32;
}

impl Priced for (u8, u8) {
    fn price(&self) -> u32 { 0 }
}

macro_rules! cart { () => {}; }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {}
}
