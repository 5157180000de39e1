# SPDX-License-Identifier: GPL-2.0
"""The scaling model, against cases that can be worked out by hand."""

import unittest
from unittest import mock

from made_up import full_timings, line, model_counts, record

from driver import curves, profiles, summary
from driver.model import Machine, predict
from driver.profiles import PUBLISHED, Case, Times, forecast_from
from driver.results import Line

# A made-up record takes 10 microseconds alone on it.
MACHINE = Machine("a machine", instruction_ns=1, transfer_ns=100, handoff=8)


class QueueTest(unittest.TestCase):
    def test_one_cpu_moves_no_line(self) -> None:
        alone = predict(record(line(20), line(20, mutex=True)), MACHINE, 1)
        self.assertEqual((alone.us, alone.limit), (10, "nothing"))

    def test_two_cpus_sometimes_queue(self) -> None:
        # Half of 20 atomics move the line: 1 us, during which the other CPU is there 1/11 of it.
        self.assertAlmostEqual(predict(record(line(20)), MACHINE, 2).us, 10 + 1 + 1 / 11)

    def test_the_busiest_line_limits_many_cpus(self) -> None:
        many = predict(record(line(4, owner="cool"), line(20, owner="hot")), MACHINE, 256)
        self.assertAlmostEqual(many.us, 255 * 20 * 0.1)
        self.assertEqual(many.limit, "hot")

    def test_a_mutex_costs_a_handoff_for_each_acquisition(self) -> None:
        self.assertAlmostEqual(predict(record(line(20, mutex=True)), MACHINE, 256).us,
                               255 * 10 * 8 * 0.1)

    def test_plain_stores_move_their_line_once(self) -> None:
        stores = Line("flags", 4, 9, 0, False, [])
        self.assertAlmostEqual(predict(record(stores), MACHINE, 256).us, 255 * 0.1, places=3)

    def test_a_pairs_line_costs_the_same_on_any_machine(self) -> None:
        for cpus in (2, 256):
            self.assertAlmostEqual(predict(record(line(20, writers=2)), MACHINE, cpus).us, 11)


class FitTest(unittest.TestCase):
    def predictions(self) -> dict[Case, float]:
        forecast = forecast_from([model_counts()])
        return {case: forecast.predict(*case[:2], forecast.published[case.cpus], case.cpus).us
                for case in PUBLISHED}

    def test_the_fitted_times_come_back(self) -> None:
        for case in [*profiles.FITS_TRANSFER, profiles.FITS_HANDOFF]:
            self.assertAlmostEqual(self.predictions()[case], PUBLISHED[case].all_cpus, places=1)

    def test_five_times_have_no_say_in_any_prediction(self) -> None:
        before, unused = self.predictions(), 0
        for case, times in PUBLISHED.items():
            with mock.patch.dict(PUBLISHED, {case: Times(times.alone, 2 * times.all_cpus)}):
                unused += self.predictions() == before
        self.assertEqual(unused, 5)

    def test_counts_with_contention_predict_nothing(self) -> None:
        counts = model_counts()
        counts.in_turn = False
        self.assertIsNone(forecast_from([counts]))


class OwnMachineTest(unittest.TestCase):
    def test_real_timings_make_the_profile_and_are_drawn_over_it(self) -> None:
        forecast = forecast_from([full_timings("native"), full_timings("emulated"), model_counts()])
        self.assertEqual((forecast.own.instruction_ns, forecast.own.transfer_ns), (0.5, 40))
        dots = curves.measured(forecast, forecast.own, "files", "sysfs")
        self.assertEqual([(cpus, round(us, 6)) for cpus, us in dots], [(1, 5), (2, 7)])

    def test_emulated_timings_do_neither(self) -> None:
        forecast = forecast_from([full_timings("emulated"), model_counts()])
        self.assertEqual(forecast.own.instruction_ns, 0.2)
        self.assertEqual(curves.measured(forecast, forecast.own, "files", "sysfs"), [])


class SummaryTest(unittest.TestCase):
    def test_it_leaves_room_on_one_screen_to_name_three_files(self) -> None:
        lines = summary.render(full_timings("kvm"), forecast_from([model_counts()]), "").split("\n")
        self.assertLessEqual(len(lines), 50 - 4)
        self.assertLessEqual(max(map(len, lines)), 100)

    def test_without_counts_it_has_the_timings_and_the_reason(self) -> None:
        text = summary.render(full_timings("kvm"), None, "QEMU has no plugins")
        self.assertRegex(text, r"(?s)stat +revfs stored +2 +7\.00 .*because QEMU has no plugins")
