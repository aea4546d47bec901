use roomlet::Page;

macro_rules! page {
    ($path:literal, $type:literal) => {
        Page::new($path, $type, include_bytes!(concat!("../page", $path)))
    };
    ($path:literal) => {
        page!($path, "text/javascript; charset=utf-8")
    };
}

/// The page to walk around in.
pub const PAGES: &[Page] = &[
    Page::new("/", "text/html; charset=utf-8", include_bytes!("../page/index.html")),
    page!("/style.css", "text/css; charset=utf-8"),
    page!("/chat.js"),
    page!("/draw.js"),
    page!("/figures.js"),
    page!("/input.js"),
    page!("/main.js"),
    page!("/messages.js"),
    page!("/names.js"),
    page!("/scenery.js"),
    page!("/sights.js"),
    page!("/walker.js"),
];
