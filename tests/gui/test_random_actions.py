from tests.random_actions import RandomUser


def test_random_keys_and_clicks_lose_no_label(window, settle):
    user = RandomUser(window, seed=0)
    for _ in range(6):
        for _ in range(40):
            user.act()
        user.check()
    settle()
    user.check()
    user.check_history()
    assert user.done["edits"] > 10
