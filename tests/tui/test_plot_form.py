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


async def test_a_watering_and_a_repair_are_noted(farm):
    farm.report(kind="soil")
    async with monitor(farm.path, farm.clock.time) as user:
        await user.press("e", "v")
        await user.sees("If it starts now")
        await user.press(*"2h", "enter")
        await user.sees("soaking in")
        assert farm.node()["noted_until"] == farm.clock.now + 7200
        await user.press("e", "m")
        await user.sees("What was done?")
        await user.press(*"valve", "enter")
        await user.until(lambda: farm.column("SELECT note FROM deeds") == ["", "valve"])
