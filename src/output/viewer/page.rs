//! Puts the viewer's modules, its style and a run's data in one HTML page.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::frame::write_counted;

macro_rules! modules {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("web/", $name)))),*] };
}

const MODULES: &[(&str, &str)] = &modules![
    "blend.js",
    "camera.js",
    "codec.js",
    "dom.js",
    "geometry.js",
    "hud.js",
    "instances.js",
    "live.js",
    "main.js",
    "picture.js",
    "player.js",
    "plots.js",
    "reel.js",
    "renderer.js",
    "shaders.js",
    "vector.js"
];

/// What a page knows before its first frame.
#[derive(Clone, Debug)]
pub(super) struct Heading {
    pub title: String,
    /// The name and width of each plotted signal.
    pub signals: Vec<(String, usize)>,
}

impl Heading {
    /// The start of a page's data, which its frames follow.
    pub fn to_bytes(&self, is_live: bool) -> Vec<u8> {
        let mut bytes = vec![is_live.into()];
        write_counted(self.title.as_bytes(), &mut bytes);
        bytes.extend((self.signals.len() as u32).to_le_bytes());
        for (name, width) in &self.signals {
            write_counted(name.as_bytes(), &mut bytes);
            bytes.extend((*width as u32).to_le_bytes());
        }
        bytes
    }
}

/// Every text of the user's is inside the Base64, so none can be taken for markup.
pub(super) fn page(data: &[u8]) -> String {
    let import = |(name, source): &(&str, &str)| {
        // A module at a `data:` address has no folder for `./` to mean.
        let source = STANDARD.encode(source.replace("from \"./", "from \"viewer/"));
        format!("\"viewer/{name}\": \"data:text/javascript;base64,{source}\"")
    };
    let imports: Vec<String> = MODULES.iter().map(import).collect();
    include_str!("web/page.html")
        .replace("/*STYLE*/", include_str!("web/page.css"))
        .replace("/*IMPORTS*/", &imports.join(",\n"))
        .replace("/*DATA*/", &STANDARD.encode(data))
}
