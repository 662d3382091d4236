from app.memory.backlog import FEW, Backlog, Lesson
from app.submission import Submission

BANK, OTHER_BANK = ("one", "graph"), ("two", "graph")


def lesson(name, instant=False, bank_id=BANK, at=0):
    return Lesson(bank_id, Submission(name.encode()), None, None, digest=name, instant=instant, learnt_at=at)


def names(lessons):
    return [lesson.submission.data.decode() for lesson in lessons]


def filled(backlog, *lessons):
    for each in lessons:
        backlog.add(each)
    return backlog


def test_instant_lessons_are_shed_first_and_then_the_oldest():
    backlog = filled(Backlog(3, 100), lesson("a"), lesson("b", True), lesson("c", True), lesson("d"))
    assert names(backlog.of(BANK)) == ["a", "c", "d"]
    assert names(filled(backlog, lesson("e"), lesson("f", True)).of(BANK)) == ["a", "d", "e"]
    assert names(filled(backlog, lesson("g")).of(BANK)) == ["d", "e", "g"]


def test_late_instant_lessons_are_shed_while_many_wait():
    late = [lesson("searched"), lesson("late", True), lesson("recent", True, at=0.5)]
    assert names(filled(Backlog(99, 999), *late, lesson("x", True, at=1.2)).of(BANK))[1] == "late"
    crowded = filled(Backlog(99, 999), *late, *(lesson("x", True, at=1.2) for _ in range(FEW)))
    assert names(crowded.of(BANK)) == ["searched", "recent", *"x" * FEW]


def test_bytes_are_bounded_too_but_one_lesson_always_fits():
    backlog = filled(Backlog(100, 5), lesson("aa"), lesson("bb"), lesson("cc"))
    assert names(backlog.of(BANK)) == ["bb", "cc"]
    assert names(filled(backlog, lesson("dddddd")).of(BANK)) == ["dddddd"]


def test_lessons_are_taken_in_order_by_bank_and_stay_visible_until_finished():
    backlog = filled(Backlog(9, 100), lesson("a"), lesson("x", bank_id=OTHER_BANK), lesson("b"), lesson("c"))
    assert names(backlog.take(2)) == ["a", "b"]
    assert names(backlog.of(BANK)) == ["a", "b", "c"]
    backlog.finish()
    assert names(backlog.of(BANK)) == ["c"]
    assert names(backlog.take(2)) == ["x"]
