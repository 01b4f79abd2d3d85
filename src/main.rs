mod json;
mod text;
fn main(){}
