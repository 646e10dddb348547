from tests.support.monitor import monitor


async def test_a_doubtful_area_is_saved_only_when_it_is_entered_again(farm):
    farm.report(kind="soil")
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("o")
        await user.sees("Such as tomato")
        await user.press("down", "down", "down", *"1.500m2", "enter")
        await user.sees("not 1500", "mean it")
        assert farm.node()["area_m2"] is None
        await user.press("enter")
        await user.until(lambda: farm.node()["area_m2"] == 1.5)
