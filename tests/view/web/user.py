"""Someone at the page, in headless Chromium."""

import io
from urllib.parse import parse_qsl, urlencode

import numpy as np
from PIL import Image

SIZE = 340
"""The side of the square map on a desktop, in pixels. Software WebGL pays for each."""
DESKTOP = {"viewport": {"width": 320 + SIZE, "height": SIZE}}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
WHEN_IDLE = """new Promise((resolve, reject) => {
  const end = setTimeout(reject, 120_000, new Error("The page stays busy."));
  const check = () => {
    if (document.body.ariaBusy !== "false") return setTimeout(check, 10);
    clearTimeout(end);
    resolve();
  };
  check();
})"""


class User:
    def __init__(self, context, address):
        self.page, self.address = context.new_page(), address
        self.faults, self.requests = [], []
        self.page.on("pageerror", lambda error: self.faults.append(error.message))
        self.page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, stored, **view):
        """As by a bookmark, but with no new page unless it is the first."""
        link = f"{self.address}/#{urlencode({'map': stored.name, **view}, doseq=True)}"
        self.requests.clear()
        if self.page.url == "about:blank":
            self.page.goto(link)
        else:
            go = "history.pushState(null, '', link), dispatchEvent(new Event('hashchange'))"
            self.page.evaluate(f"(link) => ({go})", link)
        self.wait()

    def expect_failed_requests(self):
        self.wait()
        self.faults[:] = [fault for fault in self.faults if "Failed to load resource" not in fault]

    def wait(self):
        self.page.evaluate(WHEN_IDLE)

    def text(self, selector):
        """Empty for what is hidden."""
        return self.read(selector, "it.checkVisibility() ? it.innerText : ''")

    def read(self, selector, expression):
        """An expression of the element `it`, once the page is idle. Locators are far slower."""
        value = f"((it) => {expression})(document.querySelector({selector!r}))"
        return self.page.evaluate(f"{WHEN_IDLE}.then(() => {value})")

    def fields(self):
        """What the URL holds."""
        return dict(parse_qsl(self.read("body", "location.hash.slice(1)")))

    def numbers(self, *names):
        fields = self.fields()
        return [float(number) for name in names for number in fields[name].split(",")]

    def box(self, selector):
        return self.read(selector, "it.getBoundingClientRect().toJSON()")

    def pixels(self, *places):
        """Where some places on a plane are on the screen."""
        middle_x, middle_y, span_m = self.numbers("at", "span_m")
        box = self.box("#overlay")
        scale = min(box["width"], box["height"]) / span_m
        return [
            (
                box["x"] + box["width"] / 2 + scale * (x - middle_x),
                box["y"] + box["height"] / 2 - scale * (y - middle_y),
            )
            for x, y in places
        ]

    def pixel(self, x, y):
        return self.pixels((x, y))[0]

    def choose(self, tool):
        self.page.click(f"#tools >> text={tool}")

    def type(self, selector, text):
        self.page.fill(selector, text)
        self.page.press(selector, "Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.wait()

    def click(self, *places):
        for pixel in self.pixels(*places):
            self.page.mouse.click(*pixel)

    def tap(self, *places):
        for pixel in self.pixels(*places):
            self.page.touchscreen.tap(*pixel)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def picture(self, *, with_overlay=False):
        """Of the map, without what floats over it."""
        box = self.box("#overlay")
        show = (
            "(ids) => document.querySelectorAll('main > *').forEach((part) =>"
            " part.style.opacity = !ids || ids.includes(part.id) ? '' : 0)"
        )
        self.page.evaluate(show, ["surface", "overlay"] if with_overlay else ["surface"])
        png = self.page.screenshot(clip=box, caret="initial")
        self.page.evaluate(show, None)
        return np.array(Image.open(io.BytesIO(png)).convert("RGB"), int)

    def colors(self, *places):
        picture, box = self.picture(with_overlay=True), self.box("#overlay")
        pixels = self.pixels(*places)
        return [
            bytes(picture[int(y - box["y"]), int(x - box["x"])].tolist()).hex() for x, y in pixels
        ]
