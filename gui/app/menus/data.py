"""The actions of the Data menu. Dialogs are imported when they are first used."""

import html
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog

from faceloupe.core.dataset.attributes import Attribute
from faceloupe.core.labels.author import author_for, choose_name, chosen_name
from faceloupe.gui.session import Context
from faceloupe.gui.views.panels.attributes import attribute_action_name
from faceloupe.gui.widgets.actions import Action, AnyAction, only_in

_VIEWS = ("Label", "Review")  # those that have a selected face to describe


def data_actions(context: Context, others: list[AnyAction]) -> list[AnyAction]:
    """Describing, selecting and editing many images, and working with colleagues.

    An attribute's key gives way to one of the `others`, since a folder may come from another release.
    """
    session = context.session
    taken = {key for other in others if any(map(other.works_in, _VIEWS)) for key in other.keys}
    describing = [
        Action(
            name=attribute_action_name(attribute),
            title=attribute.name if attribute.values else f"{attribute.name}…",
            menu="Data/Set",
            run=partial(_set_attribute, context, attribute),
            keys=(attribute.key,) if attribute.key and attribute.key not in taken else (),
            enabled=partial(session.attributes.can_set, attribute),
        )
        for attribute in session.attributes.definitions
    ]
    describing.append(
        Action(
            name="comment",
            title="Comment on the face…",
            menu="Data",
            run=partial(_ask_for_comment, context),
            keys=("Ctrl+M",),
            enabled=session.selection.has_face,
        )
    )
    select_all = Action(
        name="select_listed",
        title="Select all listed images",
        menu="Data",
        run=lambda: session.listing.select(session.navigation.order),
        keys=("Ctrl+Shift+A",),
        views=("Label",),
        enabled=session.has_folder,
        starts_group=True,
    )
    on_folder = partial(Action, menu="Data", enabled=session.has_folder)
    return [
        on_folder(name="summary", title="Summary…", run=partial(_show_summary, context), icon="chart-bar"),
        on_folder(
            name="define_attributes", title="Attributes and tags…", run=partial(_define, context), starts_group=True
        ),
        *only_in(_VIEWS, describing),
        select_all,
        on_folder(name="edit_many", title="Edit many images…", run=partial(_edit_many, context), keys=("Ctrl+B",)),
        on_folder(name="fix_split", title="Fix a split…", run=partial(_fix_split, context)),
        Action(name="author", title="Your name…", menu="Data", run=partial(_ask_for_name, context), starts_group=True),
        on_folder(name="hand_out", title="Hand out shares…", run=partial(_hand_out, context)),
        on_folder(name="take_back", title="Take work back…", run=partial(_take_back, context)),
        on_folder(name="agreement", title="Agreement…", run=partial(_show_agreement, context)),
    ]


def _ask(context: Context, title: str, question: str, answer: str) -> str | None:
    """A line of text from the person, or None if they cancel."""
    text, accepted = QInputDialog.getText(context.window, title, f"<p>{html.escape(question)}</p>", text=answer)
    return text.strip() if accepted else None


def _set_attribute(context: Context, attribute: Attribute) -> None:
    attributes = context.session.attributes
    if attribute.values:
        attributes.step(attribute)
    elif (value := _ask(context, "Set", attribute.name, attributes.value(attribute))) is not None:
        attributes.set(attribute, value)


def _ask_for_comment(context: Context) -> None:
    face = context.session.selection.face
    if face and (comment := _ask(context, "Comment", "Comment on this face", face.comment)) is not None:
        context.session.attributes.set_comment(comment)


def _ask_for_name(context: Context) -> None:
    question = "The name that labels record when you change them. Exports leave it out unless asked."
    if (name := _ask(context, "Your name", question, chosen_name())) is not None:
        choose_name(name)
        if store := context.session.store:
            store.author = author_for(store.settings)


def _show_summary(context: Context) -> None:
    from faceloupe.gui.dialogs.dataset.summary import SummaryDialog

    SummaryDialog(context).open()


def _define(context: Context) -> None:
    from faceloupe.gui.dialogs.dataset.attributes import AttributesDialog

    AttributesDialog(context).open()


def _edit_many(context: Context) -> None:
    from faceloupe.gui.dialogs.dataset.bulk import BulkDialog

    BulkDialog(context).open()


def _fix_split(context: Context) -> None:
    from faceloupe.gui.dialogs.dataset.splits import SplitDialog

    SplitDialog(context).open()


def _hand_out(context: Context) -> None:
    from faceloupe.gui.dialogs.dataset.sharing import HandOutDialog

    HandOutDialog(context).open()


def _take_back(context: Context) -> None:
    from faceloupe.core.project.sharing import share_folders
    from faceloupe.gui.dialogs.importing import ImportDialog

    project = context.session.project
    assert project
    start = next(reversed(share_folders(project)), project.folder).parent
    if name := QFileDialog.getExistingDirectory(context.window, "Choose a colleague's folder", str(start)):
        dialog = ImportDialog(context)
        dialog.open()
        dialog.read(Path(name))


def _show_agreement(context: Context) -> None:
    from faceloupe.gui.dialogs.dataset.sharing import AgreementDialog

    AgreementDialog(context).open()
