"""Colours, icons and the style sheet, in dark and light."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from faceloupe.core.base.resources import RESOURCES

# token: (dark, light)
_TOKENS = {
    "canvas": ("#111317", "#dfe2e7"),
    "window": ("#191c21", "#f3f4f6"),
    "panel": ("#1f2329", "#ffffff"),
    "raised": ("#2a2f37", "#eceef2"),
    "hover": ("#353b45", "#dfe3e9"),
    "border": ("#30353e", "#d5d9e0"),
    "text": ("#e4e7ec", "#1c2028"),
    "muted": ("#98a1af", "#5c6573"),
    "disabled": ("#5d6572", "#a5acb8"),
    "accent": ("#6aa5ff", "#1f62d6"),
    "on_accent": ("#0b1424", "#ffffff"),
    "selected": ("#263650", "#dbe7fc"),
    "good": ("#4cc793", "#12805a"),
    "warning": ("#eab64e", "#96620a"),
    "danger": ("#f47b72", "#c4322a"),
}
_ROLES = {
    "window": ("Window", "AlternateBase"),
    "panel": ("Base",),
    "raised": ("Button", "ToolTipBase"),
    "border": ("Mid", "Dark"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Link", "Accent"),
    "on_accent": ("HighlightedText",),
}


class _Changes(QObject):
    """The signal that the theme has changed."""

    changed = Signal()


changes = _Changes()
_dark = True


def is_dark() -> bool:
    """Whether the dark theme is in use."""
    return _dark


def colour(token: str, *, dark: bool = False) -> QColor:
    """The colour of a token in the current theme. `dark` asks for the dark theme's, as over a photo."""
    in_dark, in_light = _TOKENS[token]
    return QColor(in_dark if dark or _dark else in_light)


def apply_theme(*, dark: bool) -> None:
    """Style the whole application."""
    global _dark
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if dark == _dark and application.styleSheet():
        return
    _dark = dark
    if not application.styleSheet():
        application.setStyle("Fusion")
        font = application.font()
        font.setFamilies(["Inter", *font.families()])
        font.setPixelSize(13)
        application.setFont(font)
    palette = QPalette(colour("raised"), colour("window"))
    for token, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colour(token))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("disabled"))
    application.setPalette(palette)
    style = RESOURCES / "style"
    values = {token: colour(token).name() for token in _TOKENS}
    application.setStyleSheet(Template((style / "window.qss").read_text()).substitute(values, here=style.as_posix()))
    changes.changed.emit()


def icon(name: str, token: str = "text") -> QIcon:
    """A Material Design icon, which follows the theme."""
    return QIcon(_GlyphEngine(name, token))


def draw_icon(painter: QPainter, rectangle: QRect, name: str, pen: QColor) -> None:
    """Paint an icon as large as fits in `rectangle`."""
    family, codes = _icon_font()
    font = QFont(family)
    font.setPixelSize(max(1, min(rectangle.width(), rectangle.height())))
    painter.save()
    painter.setFont(font)
    painter.setPen(pen)
    painter.drawText(rectangle, Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
    painter.restore()


@cache
def _icon_font() -> tuple[str, dict[str, str]]:
    # Importing QtAwesome loads and hashes twelve fonts, a third of the time allowed for launch. One is enough.
    package = find_spec("qtawesome")
    assert package and package.origin
    fonts = Path(package.origin).with_name("fonts")
    number = QFontDatabase.addApplicationFont(str(next(fonts.glob("materialdesignicons6-*.ttf"))))
    codes = json.loads(next(fonts.glob("materialdesignicons6-*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], codes


class _GlyphEngine(QIconEngine):
    """Paints an icon from the icon font, in the colours of whichever theme is in use."""

    def __init__(self, name: str, token: str) -> None:
        super().__init__()
        self._name = name
        self._token = token

    def clone(self) -> QIconEngine:
        return _GlyphEngine(self._name, self._token)

    def paint(self, painter: QPainter, rectangle: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        token = self._token
        if mode == QIcon.Mode.Disabled:
            token = "disabled"
        elif state == QIcon.State.On:
            token = "accent"
        draw_icon(painter, rectangle, self._name, colour(token))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap
