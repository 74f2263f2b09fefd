import signal

import pytest

from earmark.values.interruptions import is_interruption


def test_an_exception_is_an_interruption_if_a_signals_handler_raised_it():
    def time_limit(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGUSR1, time_limit)
    try:
        with pytest.raises(TimeoutError) as signalled:
            signal.raise_signal(signal.SIGUSR1)
        with pytest.raises(TimeoutError) as own:
            raise TimeoutError
        errors = signalled.value, own.value, KeyboardInterrupt(), ValueError()
        assert [is_interruption(error) for error in errors] == [True, False, True, False]
    finally:
        signal.signal(signal.SIGUSR1, before)
