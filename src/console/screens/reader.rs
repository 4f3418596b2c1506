//! A screen of text that only scrolls.

use ratatui::text::Span;

use crate::console::{
    Chore,
    keys::{Command, Offer},
    screen::Screen,
    theme,
    widgets::{Canvas, Page, Room, Scroll, Sheet},
    world::World,
};

type Write = Box<dyn Fn(&mut Page, &World)>;

pub struct Reader {
    title: &'static str,
    need: Option<Chore>,
    write: Write,
    sheet: Sheet,
}

impl Reader {
    /// `write` is called for every frame, so the text keeps up with the world.
    pub fn new(
        title: &'static str,
        need: Option<Chore>,
        write: impl Fn(&mut Page, &World) + 'static,
    ) -> Self {
        Self { title, need, write: Box::new(write), sheet: Sheet::default() }
    }
}

impl Screen for Reader {
    fn crumb(&self) -> String {
        self.title.into()
    }

    fn needs(&self) -> Option<Chore> {
        self.need.clone()
    }

    fn offers(&self, _: &World) -> Vec<Offer> {
        vec![Command::Gaps.offer().hinted_if(false)]
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.sheet
    }

    fn lay_out(&mut self, world: &World, room: Room) {
        let mut page = Page::new(room.inside());
        (self.write)(&mut page, world);
        self.sheet.set(room.inside(), page);
    }

    fn draw(&self, _: &World, canvas: &mut Canvas, room: Room) {
        canvas.pane(room, vec![Span::styled(self.title, theme::TITLE)], Vec::new());
        self.sheet.draw(canvas);
    }
}
