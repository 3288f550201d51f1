"""From Prolific's answers to the paper's broad groups. Nothing finer than these is kept."""

import re

from ciphe.adapters.tables import column_key, parse_number

# As the United Nations divides the world, with Central America and the Caribbean in North America.
_COUNTRIES = {
    "Europe": """Aland Islands, Åland Islands, Albania, Andorra, Austria, Belarus, Belgium,
        Bosnia and Herzegovina, Bulgaria, Croatia, Czech Republic, Czechia, Denmark, Estonia, Faroe Islands,
        Finland, France, Germany, Gibraltar, Greece, Guernsey, Hungary, Iceland, Ireland, Isle of Man,
        Italy, Jersey, Kosovo, Latvia, Liechtenstein, Lithuania, Luxembourg, Macedonia, Malta, Moldova,
        Monaco, Montenegro, Netherlands, North Macedonia, Norway, Poland, Portugal, Romania, Russia,
        Russian Federation, San Marino, Serbia, Slovakia, Slovenia, Spain, Sweden, Switzerland, Ukraine,
        United Kingdom""",
    "Africa": """Algeria, Angola, Benin, Botswana, Burkina Faso, Burundi, Cabo Verde, Cameroon, Cape Verde,
        Central African Republic, Chad, Comoros, Congo, Cote d'Ivoire, Côte d'Ivoire, Djibouti, Egypt,
        Equatorial Guinea, Eritrea, Eswatini, Ethiopia, Gabon, Gambia, Ghana, Guinea, Guinea-Bissau, Kenya,
        Lesotho, Liberia, Libya, Madagascar, Malawi, Mali, Mauritania, Mauritius, Morocco, Mozambique,
        Namibia, Niger, Nigeria, Rwanda, Sao Tome and Principe, Senegal, Seychelles, Sierra Leone, Somalia,
        South Africa, South Sudan, Sudan, Swaziland, Tanzania, Togo, Tunisia, Uganda, Zambia, Zimbabwe""",
    "Asia & Oceania": """Afghanistan, Armenia, Australia, Azerbaijan, Bahrain, Bangladesh, Bhutan, Brunei,
        Brunei Darussalam, Cambodia, China, Cyprus, Fiji, Georgia, Guam, Hong Kong, India, Indonesia, Iran,
        Iraq, Israel, Japan, Jordan, Kazakhstan, Kiribati, Korea, Kuwait, Kyrgyzstan,
        Lao People's Democratic Republic, Laos, Lebanon, Macao, Malaysia, Maldives, Marshall Islands,
        Micronesia, Mongolia, Myanmar, Nauru, Nepal, New Zealand, Oman, Pakistan, Palau, Palestine,
        Palestinian Territory, Papua New Guinea, Philippines, Qatar, Samoa, Saudi Arabia, Singapore,
        Solomon Islands, South Korea, Sri Lanka, Syria, Syrian Arab Republic, Taiwan, Tajikistan, Thailand,
        Timor-Leste, Tonga, Turkey, Türkiye, Turkmenistan, Tuvalu, United Arab Emirates, Uzbekistan,
        Vanuatu, Vietnam, Yemen""",
    "North America": """Antigua and Barbuda, Bahamas, Barbados, Belize, Bermuda, Canada, Costa Rica, Cuba,
        Dominica, Dominican Republic, El Salvador, Greenland, Grenada, Guatemala, Haiti, Honduras, Jamaica,
        Mexico, Nicaragua, Panama, Puerto Rico, Saint Kitts and Nevis, Saint Lucia,
        Saint Vincent and the Grenadines, Trinidad and Tobago, United States, United States of America""",
    "South America": """Argentina, Bolivia, Brazil, Chile, Colombia, Ecuador, Guyana, Paraguay, Peru,
        Suriname, Uruguay, Venezuela""",
}
_CONTINENTS = {column_key(name): group for group, names in _COUNTRIES.items() for name in names.split(",")}

# By how Prolific's label begins.
_EDUCATION = {
    "noformal": "No formal qualifications",
    "secondary": "High school",
    "highschool": "High school",
    "technical": "Technical college",
    "undergraduate": "Undergraduate",
    "graduate": "Graduate",
    "doctorate": "Doctorate",
}
_WITHHELD = {
    "",
    "consentrevoked",
    "dataexpired",
    "na",
    "notapplicable",
    "prefernottosay",
    "dontknownotapplicable",
}


def continent(country: str) -> str | None:
    if column_key(country) in _WITHHELD:
        return None
    return _CONTINENTS.get(column_key(re.split(r"[,(]", country)[0]), "Other")


def age(years: str) -> str | None:
    """Return the age group. Raises `ValueError` unless the text is an age or one of Prolific's markers."""
    if column_key(years) in _WITHHELD:
        return None
    number = parse_number(years)
    if not 18 <= number < 130:
        return None  # Prolific admits only adults, so a year of birth was mistyped.
    return "18-29" if number < 30 else "30-39" if number < 40 else "40-49" if number < 50 else "50+"


def education(level: str) -> str | None:
    key = column_key(level)
    if key in _WITHHELD:
        return None
    return next((group for start, group in _EDUCATION.items() if key.startswith(start)), "Other")
