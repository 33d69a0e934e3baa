import openmc
import pytest

import invented_data
import shield


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="session")
def make_model(data):
    """Makes the example's model, with these settings."""
    def make(**settings):
        model = shield.model(str(data / "mgxs.h5"))
        for name, value in {"particles": 500, "batches": 4, **settings}.items():
            setattr(model.settings, name, value)
        return model
    return make


@pytest.fixture(scope="session")
def make_continuous(data, make_model):
    """The same in continuous energy, with photons."""
    library = invented_data.write_library(data)

    def make(**settings):
        model = make_model(**{"energy_mode": "continuous-energy", "photon_transport": True,
                              "electron_treatment": "led", **settings})
        model.materials = openmc.Materials()
        model.materials.cross_sections = library
        for cell in model.geometry.get_all_cells().values():
            cell.fill = openmc.Material()
            cell.fill.add_nuclide("C12", 1.0)
            cell.fill.set_density("g/cm3", 1.0 + 0.5 * cell.id)
            model.materials.append(cell.fill)
        return model
    return make
