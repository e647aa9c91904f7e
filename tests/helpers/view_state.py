"""A view's state as the browser gets it."""


def sent(view, name):
    return view.get_state(name)[name]
