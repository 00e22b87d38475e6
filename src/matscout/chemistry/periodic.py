"""The few facts about elements that reading a formula needs. They load without any library."""

SYMBOLS = frozenset(
    """H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy
    Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf
    Es Fm Md No Lr""".split()  # noqa: SIM905
)

ANIONS = {"O": -2, "S": -2, "Se": -2, "F": -1, "Cl": -1, "Br": -1, "I": -1, "N": -3}

# Charges that cations take in oxides, the usual one first.
CHARGES: dict[str, tuple[int, ...]] = {
    symbol: charges
    for charges, symbols in {
        (1,): "H Li Na K Rb Cs Ag",
        (1, 3): "Tl",
        (2,): "Be Mg Ca Sr Ba Zn Cd Hg Pd",
        (2, 1): "Cu",
        (2, 3): "Ni",
        (2, 4): "Pb",
        (3,): "B Al Ga In Sc Y La Pr Nd Sm Gd Tb Dy Ho Er Tm Yb Lu Bi Cr Rh Au",
        (3, 2): "Fe Co Eu",
        (3, 2, 4): "Mn",
        (3, 4): "Ce",
        (4,): "Si Ti Zr Hf Th Ru Ir Pt U",
        (4, 2): "Ge Sn",
        (5,): "P As Nb Ta",
        (5, 3): "Sb",
        (5, 4, 3): "V",
        (6,): "Mo W Te Re",
    }.items()
    for symbol in symbols.split()
}

# Cations that can fill a perovskite's large site, the most willing first.
A_SITE_ORDER = tuple(
    """Cs Rb K Ba Sr Na Tl Pb Ag Bi La Ca Ce Pr Nd Sm Eu Gd Cd Tb Dy Y Ho Er Tm Yb Lu
    Li""".split()  # noqa: SIM905
)

# Only those with one meaning: BZT and BMT, for instance, each name several compounds.
ABBREVIATIONS = {
    "PT": "PbTiO3",
    "PTO": "PbTiO3",
    "PZ": "PbZrO3",
    "PMN": "Pb(Mg1/3Nb2/3)O3",
    "PZN": "Pb(Zn1/3Nb2/3)O3",
    "PNN": "Pb(Ni1/3Nb2/3)O3",
    "PIN": "Pb(In1/2Nb1/2)O3",
    "BT": "BaTiO3",
    "ST": "SrTiO3",
    "STO": "SrTiO3",
    "CT": "CaTiO3",
    "BF": "BiFeO3",
    "BFO": "BiFeO3",
    "BS": "BiScO3",
    "BNT": "(Bi1/2Na1/2)TiO3",
    "NBT": "(Bi1/2Na1/2)TiO3",
    "BKT": "(Bi1/2K1/2)TiO3",
    "KBT": "(Bi1/2K1/2)TiO3",
    "KNN": "(K1/2Na1/2)NbO3",
    "KN": "KNbO3",
    "NN": "NaNbO3",
    "LN": "LiNbO3",
    "LT": "LiTaO3",
}
